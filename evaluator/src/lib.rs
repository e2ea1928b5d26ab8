//! The evaluator role: players, mirrored-colour matches, the ladder and puzzles.
//!
//! The commands and the worker that a learner employs run the same code. This crate writes no file and
//! knows no run directory.

mod deprecated;
mod games;
mod instance;
mod ladder;
mod matches;
mod models;
mod network;
mod pace;
mod player;
mod progress;
mod puzzles;
mod scale;
mod threads;
mod worker;

pub use deprecated::*;
pub use games::{End, MAX_PLIES, Pair, PlayedGame};
pub use ladder::{Ladder, LadderReport};
pub use matches::{Match, MatchResult};
pub use pace::Pace;
pub use player::{Mover, Player};
pub use puzzles::{PuzzleReport, solve_puzzles};
pub use worker::{Evaluator, EvaluatorError};
