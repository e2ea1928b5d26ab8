//! The warm start's target: how much the engine likes each legal move.

use outply_game::{Centipawns, Game};

/// A move this much worse than another is e times less likely.
const TEMPERATURE_CP: f32 = 40.0;

/// Logits for a game's legal moves, from their scores in the same order.
///
/// A move that repeats a position counts as a draw. Stockfish only scores a third occurrence so, and a
/// policy that shuffles while ahead never finishes a game.
pub fn engine_logits(game: &Game, scores: &[Centipawns]) -> Vec<f32> {
    let scored = game.legal_moves().iter().zip(scores);
    scored
        .map(|(&played, cp)| if game.facts(played).repeats { 0 } else { cp.get() })
        .map(|cp| cp as f32 / TEMPERATURE_CP)
        .collect()
}
