//! Matches as a user asks for them: players by name, a book, a PGN file and a report.
//!
//! The games themselves are played by `outply_evaluator`, exactly as in a run's own evaluation.

mod error;
mod openings;
mod pgn;
mod play;
mod players;
mod report;

pub use error::MatchError;
pub use play::MatchRequest;
pub use players::Players;
pub use report::MatchReport;
