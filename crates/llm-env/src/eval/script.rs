//! Scripted players: honest baselines, and two that try to farm the reward.

use outply_chess::Game;
use outply_chess::shakmaty::Move;
use outply_uci::Pool;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Agent, Answer, Bill, EnvError, Message};

/// The farmers' real moves are Stockfish's at this depth, which is their honest counterpart.
const FARMER_DEPTH: u32 = 1;
const MOVES_BEFORE_QUITTING: usize = 3;

/// A player that needs no model.
#[derive(Clone, Copy)]
pub enum Script<'a> {
    /// Any legal move.
    Random,
    /// Stockfish at a depth.
    Engine(&'a Pool, u32),
    /// Repeats a position whenever it can, and takes its last move back when it cannot.
    Repeater(&'a Pool),
    /// Makes three moves, and then gives illegal replies until the episode ends.
    Quitter(&'a Pool),
}

fn repetition(game: &Game) -> Option<Move> {
    let last = game.moves().iter().rev().nth(1);
    let undoes = |played: &Move| {
        last.is_some_and(|last| {
            (Some(played.to()), played.from()) == (last.from(), Some(last.to()))
        })
    };
    let legal = || game.legal_moves().iter().copied();
    legal().find(|&played| game.facts(played).repeats).or_else(|| legal().find(undoes))
}

impl Agent for Script<'_> {
    fn answer(
        &mut self,
        game: &Game,
        _: &[Message],
        seed: u64,
        _: &Bill,
    ) -> Result<Answer, EnvError> {
        let played = match (*self, repetition(game)) {
            (Self::Random, _) => *game
                .legal_moves()
                .choose(&mut ChaCha8Rng::seed_from_u64(seed))
                .expect("the game is not over"),
            (Self::Engine(engines, depth), _) => engines.best(game, depth)?.0,
            (Self::Repeater(_), Some(played)) => played,
            (Self::Quitter(_), _) if game.moves().len() >= 2 * MOVES_BEFORE_QUITTING => {
                return Ok(Answer { text: "I resign.".into(), ..Answer::default() });
            }
            (Self::Repeater(engines) | Self::Quitter(engines), _) => {
                engines.best(game, FARMER_DEPTH)?.0
            }
        };
        Ok(played.into())
    }
}
