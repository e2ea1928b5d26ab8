//! The games that an actor keeps going, each taking its turn.

use std::collections::VecDeque;

use outply_game::Game;
use outply_game::shakmaty::Move;
use rand::{Rng, RngExt};

/// A game, and how much longer it may last.
pub struct Turn {
    pub game: Game,
    plies_left: usize,
}

/// The games that are not waiting for scores.
pub struct Games {
    waiting: VecDeque<Turn>,
    max_plies: usize,
    ended: u32,
}

impl Games {
    /// The first games are cut short at random, or all would reach their endgames together for ever.
    pub fn new(starts: Vec<Game>, max_plies: usize, rng: &mut impl Rng) -> Self {
        let turn = |game| Turn { game, plies_left: rng.random_range(1..=max_plies) };
        Self { waiting: starts.into_iter().map(turn).collect(), max_plies, ended: 0 }
    }

    pub fn add(&mut self, starts: Vec<Game>) {
        let plies_left = self.max_plies;
        self.waiting.extend(starts.into_iter().map(|game| Turn { game, plies_left }));
    }

    /// The games that have waited longest.
    pub fn take(&mut self, count: usize) -> Vec<Turn> {
        self.waiting.drain(..count.min(self.waiting.len())).collect()
    }

    /// Plays a move, and sends the game to the back of the queue unless that ends it.
    pub fn advance(&mut self, mut turn: Turn, played: Move) {
        turn.game.play(played);
        turn.plies_left -= 1;
        if turn.plies_left == 0 || turn.game.ending().is_some() {
            self.ended += 1;
        } else {
            self.waiting.push_back(turn);
        }
    }

    /// How many games have ended since this was last asked.
    pub fn take_ended(&mut self) -> u32 {
        std::mem::take(&mut self.ended)
    }
}
