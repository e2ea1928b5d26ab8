//! Scored moves as data that leaves a run: in Parquet files, or on its way to a reward program.
//!
//! A [`ScoredRow`] is text and numbers alone, so that any program can read it. docs/formats.md has the columns.
//! Nothing here trains, or knows a run directory.

mod columns;
mod decode;
mod program;
mod reader;
mod recorder;
mod row;
mod unit;

pub use program::RewardProgram;
pub use reader::{Rows, files_of};
pub use recorder::Recorder;
pub use row::{Label, RowKind, ScoredRow};

/// The folder of a run that holds its scores.
pub const FOLDER: &str = "scores";
