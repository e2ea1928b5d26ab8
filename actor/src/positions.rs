//! Choosing moves in games whose positions have every legal move scored, as the warm start's do.

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game};
use outply_model::Distribution;
use outply_reward::engine_logits;
use rand::Rng;

/// The policy moves in about half of the positions, and the engine in the rest. The policy then learns
/// both the positions that its mistakes lead to and those that good play leads to.
pub fn is_policys_turn(game: &Game) -> bool {
    game.key() >> 63 == 0
}

/// A move drawn from the softmax of the engine's `scores`.
pub fn engine_move(game: &Game, scores: &[Centipawns], rng: &mut impl Rng) -> Move {
    draw(game, &engine_logits(game, scores), rng)
}

/// A legal move, drawn from the softmax of `logits`.
pub fn draw(game: &Game, logits: &[f32], rng: &mut impl Rng) -> Move {
    game.legal_moves()[Distribution::new(logits, 1.0, None).sample(rng)]
}
