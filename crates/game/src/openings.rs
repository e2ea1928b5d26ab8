//! Seeded openings.

use std::collections::HashSet;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::Game;

/// An endless, seeded sequence of distinct openings.
pub struct Openings {
    rng: ChaCha8Rng,
    seen: HashSet<u64>,
}

impl Openings {
    /// The sequence of a seed.
    pub fn new(seed: u64) -> Self {
        Self { rng: ChaCha8Rng::seed_from_u64(seed), seen: HashSet::new() }
    }
}

impl Iterator for Openings {
    type Item = Game;

    fn next(&mut self) -> Option<Game> {
        loop {
            let mut game = Game::new();
            for _ in 0..8 {
                if let Some(&played) = game.legal_moves().choose(&mut self.rng) {
                    game.play(played);
                }
            }
            if game.ending().is_none() && self.seen.insert(game.key()) {
                return Some(game);
            }
        }
    }
}
