//! A file of puzzles as a stream.

use std::path::Path;

use crate::formats::{FormatError, Kind, Problem, Puzzle, Reader, Record};

/// The puzzles of a file, in order. Bad rows are skipped and counted.
pub struct PuzzleReader(Reader);

impl PuzzleReader {
    /// Opens a puzzle CSV. A file of another kind is an error.
    pub fn open(path: &Path) -> Result<Self, FormatError> {
        Reader::open_as(path, Kind::Puzzles).map(Self)
    }

    /// How many rows have been skipped so far.
    pub fn skipped(&self) -> u64 {
        self.0.skipped()
    }

    /// The first [`Problem::KEPT`] of the skipped rows.
    pub fn problems(&self) -> &[Problem] {
        self.0.problems()
    }
}

impl Iterator for PuzzleReader {
    type Item = Result<Puzzle, FormatError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.find_map(|record| match record {
            Ok(Record::Puzzle(puzzle)) => Some(Ok(puzzle)),
            Ok(_) => None,
            Err(error) => Some(Err(error)),
        })
    }
}
