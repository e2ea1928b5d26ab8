//! The evaluator role: players, mirrored-colour matches, the ladder and puzzles.
//!
//! The commands and the worker that a learner employs run the same code. This crate writes no file and
//! knows no run directory.

mod dial;
mod games;
mod instance;
mod ladder;
mod maia;
mod match_play;
pub mod matches;
mod models;
mod network;
mod pace;
mod player;
mod progress;
mod puzzles;
mod scale;
mod threads;
mod worker;

pub use dial::Calibration;
pub use games::{End, MAX_PLIES, Pair, PlayedGame};
pub use ladder::{Ladder, LadderReport};
pub use maia::Maia;
pub use match_play::{Match, MatchResult};
pub use pace::Pace;
pub use player::{Mover, Player};
pub use puzzles::{PuzzleReport, solve_puzzles};
pub use worker::Evaluator;
