//! Any file as a stream of usable records, with an account of the others.

use std::path::Path;

use crate::formats::lines::Lines;
use crate::formats::parser::{EachLine, Format};
use crate::formats::pgn::Pgn;
use crate::formats::table::{ParseRow, Table};
use crate::formats::{
    Dropped, FormatError, Kind, PreferencePair, Problem, Puzzle, Record, epd, evaluation,
    json_lines, named_opening, pair, puzzle,
};

/// The usable records of a file, in order, in memory that does not grow with the file.
///
/// A bad record is skipped and counted. Only a failure to read the file is an `Err`, and the last item.
pub struct Records<T> {
    kind: Kind,
    lines: Lines,
    format: Box<dyn Format>,
    /// Takes from a record what the caller asked for.
    select: fn(Record) -> Option<T>,
    /// The first line of the latest record.
    line: u64,
    dropped: Dropped,
    problems: Vec<Problem>,
    failed: bool,
}

/// The records of a file of any kind.
pub type Reader = Records<Record>;
/// The puzzles of a table.
pub type PuzzleReader = Records<Puzzle>;
/// The preference pairs of a file.
pub type PairReader = Records<PreferencePair>;

impl Reader {
    /// Opens a plain, gzip or Zstandard file, and tells its kind from its first lines.
    pub fn open(path: &Path) -> Result<Self, FormatError> {
        Self::new(path, None, Some)
    }

    /// Like [`Self::open`], for a file that must hold one kind of record.
    pub fn open_as(path: &Path, expected: Kind) -> Result<Self, FormatError> {
        Self::new(path, Some(expected), Some)
    }
}

impl PuzzleReader {
    /// A file of another kind is an error.
    pub fn open(path: &Path) -> Result<Self, FormatError> {
        Self::new(path, Some(Kind::Puzzles), |record| match record {
            Record::Puzzle(puzzle) => Some(puzzle),
            _ => None,
        })
    }
}

impl PairReader {
    /// A file of another kind is an error.
    pub fn open(path: &Path) -> Result<Self, FormatError> {
        Self::new(path, Some(Kind::Pairs), |record| match record {
            Record::Pair(pair) => Some(pair),
            _ => None,
        })
    }
}

impl<T> Records<T> {
    fn new(
        path: &Path,
        expected: Option<Kind>,
        select: fn(Record) -> Option<T>,
    ) -> Result<Self, FormatError> {
        let mut lines = Lines::open(path)?;
        let kind = Kind::detect(&mut lines)?;
        let mut table =
            |layout, parse: ParseRow| Table::open(kind, layout, parse, &mut lines).map(Box::new);
        let json = |parse| Box::new(EachLine { parse, starts: json_lines::later_starts });
        let format: Box<dyn Format> = match kind {
            Kind::Pgn => Box::new(Pgn::default()),
            Kind::Epd => Box::new(EachLine { parse: epd::parse, starts: epd::later_starts }),
            Kind::Evaluations => json(|text| evaluation::parse(text).map(Record::Evaluation)),
            Kind::Pairs => json(|text| pair::parse(text).map(Record::Pair)),
            Kind::Tasks => json(epd::parse_json),
            Kind::Puzzles => table(&puzzle::LAYOUT, |row| puzzle::parse(row).map(Record::Puzzle))?,
            Kind::Openings => table(&named_opening::LAYOUT, named_opening::parse)?,
        };
        if let Some(expected) = expected.filter(|&expected| expected != kind) {
            let lack = format!("holds {kind}, but {expected} are needed here");
            return Err(FormatError::Unsuitable { path: path.into(), lack });
        }
        let (dropped, problems) = Default::default();
        Ok(Self { kind, lines, format, select, line: 0, dropped, problems, failed: false })
    }

    /// What the file holds.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How many records have been skipped so far.
    pub fn skipped(&self) -> u64 {
        self.dropped.total()
    }

    /// The same for each reason. Only pairs have reasons other than "unreadable".
    pub fn dropped(&self) -> &Dropped {
        &self.dropped
    }

    /// The first [`Problem::KEPT`] of the skipped records.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Counts the latest record as skipped after all: it is sound, but of no use to the caller.
    pub(crate) fn skip_last(&mut self, reason: String) {
        self.skip(Problem::new(self.line, reason));
    }

    pub(crate) fn no_positions(&self) -> FormatError {
        let detail = match self.problems.first() {
            Some(first) => format!(": {} skipped, the first at {first}", self.skipped()),
            None => "; give a PGN or EPD file with at least one".into(),
        };
        let lack = format!("has no position to play from{detail}");
        FormatError::Unsuitable { path: self.lines.path.clone(), lack }
    }

    fn skip(&mut self, problem: Problem) {
        self.dropped.add(pair::reason_of(&problem));
        if self.problems.len() < Problem::KEPT {
            self.problems.push(problem);
        }
    }
}

impl<T> Iterator for Records<T> {
    type Item = Result<T, FormatError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.failed {
            match self.format.read(&mut self.lines).transpose()? {
                Ok(Ok((line, record))) => {
                    self.line = line;
                    return (self.select)(record).map(Ok);
                }
                Ok(Err(problem)) => self.skip(problem),
                Err(error) => {
                    self.failed = true;
                    return Some(Err(error));
                }
            }
        }
        None
    }
}
