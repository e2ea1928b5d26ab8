//! The evaluator role: players, matches, the ladder and puzzles.

pub mod worker;
