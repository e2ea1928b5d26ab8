//! A file of preference pairs as a stream.

use std::path::Path;

use crate::formats::pair::reason_of;
use crate::formats::{Dropped, FormatError, Kind, PreferencePair, Problem, Reader, Record};

/// The usable pairs of a file, in order.
pub struct PairReader {
    reader: Reader,
    dropped: Dropped,
}

impl PairReader {
    /// Opens a plain or compressed file of pairs.
    pub fn open(path: &Path) -> Result<Self, FormatError> {
        Ok(Self { reader: Reader::open_as(path, Kind::Pairs)?, dropped: Dropped::default() })
    }

    /// The lines left out so far.
    pub fn dropped(&self) -> &Dropped {
        &self.dropped
    }

    /// The first [`Problem::KEPT`] of them.
    pub fn problems(&self) -> &[Problem] {
        self.reader.problems()
    }
}

impl Iterator for PairReader {
    type Item = Result<PreferencePair, FormatError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.reader.next_noting(|problem| self.dropped.add(reason_of(problem)));
        next.map(|read| match read? {
            Record::Pair(pair) => Ok(pair),
            _ => unreachable!("the file was opened as pairs"),
        })
    }
}
