//! Choosing moves in games whose positions have every legal move scored, as the warm start's do.

use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};
use outply_model::{Distribution, Policy};
use outply_reward::engine_logits;
use rand::{Rng, RngExt};

/// The policy's move in about half of the games; the engine moves in the rest. The policy then learns
/// both the positions that its mistakes lead to and those that good play leads to.
pub fn policy_moves(games: &[&Game], policy: &Policy, rng: &mut impl Rng) -> Vec<Option<Move>> {
    let chosen: Vec<usize> = (0..games.len()).filter(|_| rng.random_bool(0.5)).collect();
    let logits = policy.logits(&chosen.iter().map(|&at| games[at]).collect::<Vec<_>>());
    let mut moves = vec![None; games.len()];
    for (at, logits) in chosen.into_iter().zip(logits) {
        moves[at] = Some(draw(games[at], &logits, rng));
    }
    moves
}

/// A move drawn from the softmax of the engine's `scores`.
pub fn engine_move(game: &Game, scores: &[Centipawns], rng: &mut impl Rng) -> Move {
    draw(game, &engine_logits(game, scores), rng)
}

fn draw(game: &Game, logits: &[f32], rng: &mut impl Rng) -> Move {
    game.legal_moves()[Distribution::new(logits, 1.0, None).sample(rng)]
}
