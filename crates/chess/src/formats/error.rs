//! What can go wrong with a whole file, and with one record of it.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::formats::Kind;

/// Why a file as a whole cannot be used. A bad record is a [`Problem`] instead.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    /// The file cannot be opened, read or decompressed.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system or the decompressor said.
        cause: std::io::Error,
    },
    /// The file cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file is not in a format that this crate knows.
    #[error("{}: {reason}", path.display())]
    Unsupported {
        /// The file.
        path: PathBuf,
        /// What it seems to be, and what to do.
        reason: String,
    },
    /// A table's header lacks a column, or has one twice.
    #[error("{}:{}: {}", path.display(), problem.line, problem.reason)]
    Header {
        /// The file.
        path: PathBuf,
        /// The header's line and its fault.
        problem: Problem,
    },
    /// A line is bad, in a file that is of no use without it.
    #[error("{}:{}: {}", path.display(), problem.line, problem.reason)]
    Line {
        /// The file.
        path: PathBuf,
        /// The line and its fault.
        problem: Problem,
    },
    /// The file is readable, but holds another kind of record.
    #[error("{} holds {found}, but {expected} are needed here", path.display())]
    WrongKind {
        /// The file.
        path: PathBuf,
        /// What was asked for.
        expected: Kind,
        /// What it holds.
        found: Kind,
    },
    /// No record gives a position to play from.
    #[error("{} has no position to play from{}", path.display(), first_of(*skipped, first))]
    NoPositions {
        /// The file.
        path: PathBuf,
        /// How many records were skipped.
        skipped: u64,
        /// The first of them.
        first: Option<Problem>,
    },
}

fn first_of(skipped: u64, first: &Option<Problem>) -> String {
    match first {
        Some(problem) => format!(": {skipped} skipped, the first at {problem}"),
        None => "; give a PGN or EPD file with at least one".into(),
    }
}

/// Why one record was skipped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The line of the fault, from 1, counted after decompression.
    pub line: u64,
    /// The cause, on one line.
    pub reason: String,
}

impl Problem {
    /// How many problems a reader keeps. It goes on counting the rest.
    pub const KEPT: usize = 100;

    pub(crate) fn new(line: u64, reason: impl Into<String>) -> Self {
        let mut reason = reason.into();
        if reason.contains(char::REPLACEMENT_CHARACTER) {
            reason += "; \u{fffd} stands for bytes that are not UTF-8, so save the file as UTF-8";
        }
        Self { line, reason }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.reason)
    }
}

/// A file's text as a message may show it: short, quoted, and with control characters escaped.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
