//! The kinds of file.

use std::fmt;
use std::path::Path;

use serde::Serialize;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Games or opening lines in PGN.
    Pgn,
    /// One EPD record or FEN on each line.
    Epd,
    /// A Lichess puzzle table.
    Puzzles,
    /// Lichess evaluations, one JSON object on each line.
    Evaluations,
    /// A table of named openings.
    Openings,
    /// Preference pairs, one JSON object on each line.
    Pairs,
    /// Tasks, or any other JSON objects that have a `fen`, one on each line.
    Tasks,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pgn => "PGN games",
            Self::Epd => "EPD or FEN positions",
            Self::Puzzles => "Lichess puzzles",
            Self::Evaluations => "Lichess evaluations",
            Self::Openings => "named openings",
            Self::Pairs => "preference pairs",
            Self::Tasks => "tasks, or other JSON records of positions",
        })
    }
}

/// A file's name in lower case, without `.gz` or `.zst`.
pub(crate) fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").or(name.strip_suffix(".zst")).unwrap_or(&name).into()
}
