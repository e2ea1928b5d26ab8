//! What can go wrong with a whole file, and with one record of it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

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
    /// The file is not in a format that outply knows.
    #[error("{}: {reason}", path.display())]
    Unsupported {
        /// The file.
        path: PathBuf,
        /// What it seems to be, and what to do.
        reason: String,
    },
    /// A line is bad, in a file that is of no use without it, such as a table's header.
    #[error("{}:{}: {}", path.display(), problem.line, problem.reason)]
    Line {
        /// The file.
        path: PathBuf,
        /// The line and its fault.
        problem: Problem,
    },
    /// The file is readable, but does not hold what is needed.
    #[error("{} {lack}", path.display())]
    Unsuitable {
        /// The file.
        path: PathBuf,
        /// The rest of a sentence that begins with the file's name.
        lack: String,
    },
}

impl FormatError {
    pub(crate) fn unsupported(path: &Path, reason: &str) -> Self {
        Self::Unsupported { path: path.into(), reason: reason.into() }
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
