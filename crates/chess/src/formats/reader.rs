//! Any file as a stream of usable records, with an account of the others.

use std::path::{Path, PathBuf};

use crate::formats::lines::Lines;
use crate::formats::parser::{EachLine, Format};
use crate::formats::pgn::Pgn;
use crate::formats::table::{ParseRow, Table};
use crate::formats::{
    FormatError, Kind, Problem, Record, epd, evaluation, json_lines, named_opening, pair, puzzle,
};

/// The usable records of a file, in order, in memory that does not grow with the file.
///
/// A bad record is skipped and counted. Only a failure to read the file is an `Err`, and the last item.
pub struct Reader {
    path: PathBuf,
    kind: Kind,
    lines: Lines,
    format: Box<dyn Format>,
    /// The first line of the latest record.
    line: u64,
    skipped: u64,
    problems: Vec<Problem>,
    failed: bool,
}

impl Reader {
    /// Opens a plain, gzip or Zstandard file, and tells its kind from its first lines.
    pub fn open(path: &Path) -> Result<Self, FormatError> {
        let mut lines = Lines::open(path)?;
        let kind = Kind::detect(path, &mut lines)?;
        let mut table = |layout, parse: ParseRow| {
            Table::open(path, kind, layout, parse, &mut lines).map(Box::new)
        };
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
        let (path, problems) = (path.into(), Vec::new());
        Ok(Self { path, kind, lines, format, line: 0, skipped: 0, problems, failed: false })
    }

    /// Like [`Self::open`], for a file that must hold one kind of record.
    pub fn open_as(path: &Path, expected: Kind) -> Result<Self, FormatError> {
        let reader = Self::open(path)?;
        match reader.kind {
            found if found == expected => Ok(reader),
            found => Err(FormatError::WrongKind { path: path.into(), expected, found }),
        }
    }

    /// What the file holds.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How many records have been skipped so far.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// The first [`Problem::KEPT`] of the skipped records.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The next record. `note` sees why each bad one before it is skipped.
    pub(crate) fn next_noting(
        &mut self,
        mut note: impl FnMut(&Problem),
    ) -> Option<Result<Record, FormatError>> {
        while !self.failed {
            match self.format.read(&mut self.lines).transpose()? {
                Ok(Ok((line, record))) => {
                    self.line = line;
                    return Some(Ok(record));
                }
                Ok(Err(problem)) => {
                    note(&problem);
                    self.skip(problem);
                }
                Err(cause) => {
                    self.failed = true;
                    return Some(Err(FormatError::Read { path: self.path.clone(), cause }));
                }
            }
        }
        None
    }

    /// Counts the latest record as skipped after all: it is sound, but of no use to the caller.
    pub(crate) fn skip_last(&mut self, reason: String) {
        self.skip(Problem::new(self.line, reason));
    }

    pub(crate) fn no_positions(&self) -> FormatError {
        let first = self.problems.first().cloned();
        FormatError::NoPositions { path: self.path.clone(), skipped: self.skipped, first }
    }

    fn skip(&mut self, problem: Problem) {
        self.skipped += 1;
        if self.problems.len() < Problem::KEPT {
            self.problems.push(problem);
        }
    }
}

impl Iterator for Reader {
    type Item = Result<Record, FormatError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_noting(|_| ())
    }
}
