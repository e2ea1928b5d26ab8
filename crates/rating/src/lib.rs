//! Elo, intervals, sequential tests, and the fits of ladders, tournaments and sweeps.
//!
//! The unit of evidence is the *pair*: one opening, played once with each colour. A *pentanomial*
//! counts the pairs in which a player scored 0, ½, 1, 1½ and 2 points. Intervals are 95%, and every
//! figure is finite, whatever the counts.
//!
//! This crate does no I/O, knows no chess, and draws random numbers only from a seed it is given.

mod bootstrap;
mod bradley_terry;
mod budget;
mod budget_report;
mod dial;
mod elo;
pub mod ladder;
mod likelihood;
mod mean;
mod pentanomial;
mod pentanomial_report;
pub mod seeds;
mod sprt;
mod summary;
mod tally;
pub mod tournament;

pub use budget::{Power, games_needed, ladder_games_needed, resolvable_elo};
pub use budget_report::BudgetReport;
pub use dial::{Dial, Level};
pub use elo::{MAX_ELO, elo_from_score, score_from_elo};
pub use mean::Mean;
pub use pentanomial::{Method, PairStatistics, share_interval};
pub use pentanomial_report::PentanomialReport;
pub use sprt::{Sprt, SprtModel, Verdict};
pub use summary::MatchSummary;
pub use tally::{Outcome, Tally};

/// Why a test, a budget or a fit cannot be made from its input. The message says what to change.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct RatingError(String);
