//! The games that an actor keeps going, which it moves in round-robin.

use std::collections::VecDeque;

use outply_chess::Game;
use outply_chess::shakmaty::{Move, Position};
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
pub struct ActiveGame {
    pub game: Game,
    pub plies_left: usize,
}

/// The games that are not waiting for scores.
pub struct Games {
    waiting: VecDeque<ActiveGame>,
    max_plies: usize,
    ended: u32,
}

impl Games {
    /// The first games are cut short at random, or all would reach their endgames together for ever.
    pub fn new(starts: Vec<Game>, max_plies: usize, rng: &mut impl Rng) -> Self {
        let active = |game| ActiveGame { game, plies_left: rng.random_range(1..=max_plies) };
        Self { waiting: starts.into_iter().map(active).collect(), max_plies, ended: 0 }
    }

    pub fn add(&mut self, starts: Vec<Game>) {
        let plies_left = self.max_plies;
        self.waiting.extend(starts.into_iter().map(|game| ActiveGame { game, plies_left }));
    }

    /// The games that have waited longest.
    pub fn take(&mut self, count: usize) -> Vec<ActiveGame> {
        self.waiting.drain(..count.min(self.waiting.len())).collect()
    }

    /// Plays a move, and sends the game to the back of the queue unless that ends it.
    pub fn advance(&mut self, mut active: ActiveGame, played: Move) {
        active.game.play(played);
        active.plies_left -= 1;
        if active.plies_left == 0 || active.game.ending().is_some() {
            self.ended += 1;
        } else {
            self.waiting.push_back(active);
        }
    }

    /// Ends a game where it stands.
    pub fn abandon(&mut self, _active: ActiveGame) {
        self.ended += 1;
    }

    /// How many games have ended since this was last asked.
    pub fn take_ended(&mut self) -> u32 {
        std::mem::take(&mut self.ended)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn a_game_ends_at_mate_or_at_the_ply_limit_and_is_counted_once() {
        let mut games = Games::new(Vec::new(), 2, &mut ChaCha8Rng::seed_from_u64(0));
        let back_rank = Game::from_fen("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1").unwrap();
        games.add(vec![back_rank, Game::new()]);
        for (text, ended) in [("a1a8", 1), ("e2e4", 0), ("e7e5", 1)] {
            let active = games.take(1).remove(0);
            let played = active.game.parse_uci(text).unwrap();
            games.advance(active, played);
            assert_eq!(games.take_ended(), ended, "{text}");
        }
        assert!(games.take(1).is_empty());
    }

    #[test]
    fn only_a_decided_middlegame_is_given_up() {
        let ending = Game::from_fen("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1").unwrap();
        let resignations = |game: &Game, cp, resign_cp| {
            let mut rng = ChaCha8Rng::seed_from_u64(0);
            (0..1000).filter(|_| resigns(game, cp, resign_cp, &mut rng)).count()
        };
        assert!((70..130).contains(&resignations(&Game::new(), -700, 700)));
        assert_eq!(resignations(&Game::new(), 699, 700), 0);
        assert_eq!(resignations(&Game::new(), 5000, 0), 0);
        assert_eq!(resignations(&ending, 5000, 700), 0);
    }
}
