//! Matches, tournaments and reports of weaknesses as a user asks for them: players by name, a book, a PGN
//! file and a report.
//!
//! The games themselves are played by `outply_evaluator`, exactly as in a run's own evaluation.

mod openings;
mod pgn;
mod play;
mod players;
mod report;
mod tournament;
mod weaknesses;

pub use play::MatchRequest;
pub use players::Players;
pub use report::MatchReport;
pub use tournament::{Tournament, TournamentReport};
pub use weaknesses::{WeaknessReport, Weaknesses};
