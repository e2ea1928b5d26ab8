//! Any file as a stream of usable records, with an account of the others.

use std::io;
use std::path::{Path, PathBuf};

use crate::lines::Lines;
use crate::pgn::Pgn;
use crate::table::Table;
use crate::{FormatError, Kind, Problem, Record, epd, evaluation, named_opening, pair, puzzle};

/// A record with its first line, or why it is skipped.
pub(crate) type Entry = Result<(u64, Record), Problem>;

/// Turns lines into records.
pub(crate) trait Format: Send {
    /// The next record, or `None` at the end of the file.
    fn read(&mut self, lines: &mut Lines) -> io::Result<Option<Entry>>;
}

/// A format in which every line stands alone.
struct EachLine(fn(&str) -> Result<Record, String>);

impl Format for EachLine {
    fn read(&mut self, lines: &mut Lines) -> io::Result<Option<Entry>> {
        read_line_record(lines, |_, text| Some(self.0(text.trim())))
    }
}

/// Reads the next record of one line, past blank lines, `#` comments and lines that `parse` ignores.
pub(crate) fn read_line_record(
    lines: &mut Lines,
    mut parse: impl FnMut(u64, &str) -> Option<Result<Record, String>>,
) -> io::Result<Option<Entry>> {
    while let Some(line) = lines.next()? {
        let parsed = match (line.fault, line.text.trim().chars().next()) {
            (Some(fault), _) => Some(Err(fault.into())),
            (None, None | Some('#')) => None,
            (None, Some(_)) => parse(line.number, &line.text),
        };
        if let Some(parsed) = parsed {
            let entry = parsed.map(|record| (line.number, record));
            return Ok(Some(entry.map_err(|reason| Problem::new(line.number, reason))));
        }
    }
    Ok(None)
}

pub(crate) fn json_line<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| {
        // The parser saw one line, so its own line number would mislead.
        let message = error.to_string();
        let cause: String =
            message.split(" at line ").next().unwrap_or("").chars().take(99).collect();
        format!("{cause} at column {}; each line must be one whole JSON record", error.column())
    })
}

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
        let mut table = |layout| Table::open(path, kind, layout, &mut lines).map(Box::new);
        let format: Box<dyn Format> = match kind {
            Kind::Pgn => Box::new(Pgn::default()),
            Kind::Epd => Box::new(EachLine(epd::parse)),
            Kind::Evaluations => Box::new(EachLine(evaluation::parse)),
            Kind::Pairs => Box::new(EachLine(pair::parse)),
            Kind::Puzzles => table(&puzzle::LAYOUT)?,
            Kind::Openings => table(&named_opening::LAYOUT)?,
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
