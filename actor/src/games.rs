//! The games that an actor keeps going, each taking its turn.

use std::collections::VecDeque;

use outply_game::Game;
use outply_game::shakmaty::{Move, Position};
use rand::{Rng, RngExt};

/// The chance, at each ply of a decided game, that it is given up. The rest are played on, so that
/// finishing is learnt too.
const RESIGN_CHANCE: f64 = 0.1;
/// An ending with this many pieces or fewer is always played out.
const ENDING_PIECES: usize = 12;

/// Whether to give up a game whose best move scores `cp`: a decided middlegame teaches little.
pub fn resigns(game: &Game, cp: i32, resign_cp: u32, rng: &mut impl Rng) -> bool {
    let is_decided = resign_cp > 0 && cp.unsigned_abs() >= resign_cp;
    let pieces = game.position().board().occupied().count();
    is_decided && pieces > ENDING_PIECES && rng.random_bool(RESIGN_CHANCE)
}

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

    /// Ends a game where it stands.
    pub fn abandon(&mut self, _turn: Turn) {
        self.ended += 1;
    }

    /// How many games have ended since this was last asked.
    pub fn take_ended(&mut self) -> u32 {
        std::mem::take(&mut self.ended)
    }
}
