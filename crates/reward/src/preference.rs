//! The warm start's target: how much the engine likes each legal move.

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game};

/// A move this much worse than another is e times less likely.
const TEMPERATURE_CP: f32 = 40.0;

/// A move's score as a teacher should give it: one that repeats a position counts as a draw.
///
/// Stockfish only scores a third occurrence so, and a policy that shuffles while ahead never finishes
/// a game.
pub fn worth(game: &Game, played: Move, score: Centipawns) -> Centipawns {
    if game.facts(played).repeats { Centipawns::DRAW } else { score }
}

/// Logits for a game's legal moves, from the [`worth`] of their scores in the same order.
pub fn engine_logits(game: &Game, scores: &[Centipawns]) -> Vec<f32> {
    let scored = game.legal_moves().iter().zip(scores);
    scored.map(|(&played, &cp)| engine_logit(game, played, cp)).collect()
}

/// The same for one move.
pub fn engine_logit(game: &Game, played: Move, score: Centipawns) -> f32 {
    worth(game, played, score).get() as f32 / TEMPERATURE_CP
}
