//! What a file holds, and which of its records cannot be used.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::formats::{FormatError, Kind, Problem, Reader};

/// How many problems the text output lists.
const SHOWN: usize = 20;

/// The counts of a file's records, and the first of its problems.
#[derive(Serialize)]
pub struct Inspection {
    kind: Kind,
    records: u64,
    plies: u64,
    skipped: u64,
    problems: Vec<Problem>,
    #[serde(skip)]
    file: PathBuf,
}

impl Inspection {
    /// Reads the whole file. `progress` is told how many usable records it has had so far.
    pub fn of(file: &Path, progress: impl Fn(u64)) -> Result<Self, FormatError> {
        let mut reader = Reader::open(file)?;
        let (mut records, mut plies) = (0, 0);
        for record in &mut reader {
            plies += record?.plies() as u64;
            records += 1;
            progress(records);
        }
        let (skipped, problems) = (reader.skipped(), reader.problems().to_vec());
        Ok(Self { kind: reader.kind(), records, plies, skipped, problems, file: file.into() })
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "kind     {}", self.kind)?;
        writeln!(f, "records  {}", self.records)?;
        writeln!(f, "plies    {}", self.plies)?;
        writeln!(f, "skipped  {}", self.skipped)?;
        for Problem { line, reason } in self.problems.iter().take(SHOWN) {
            writeln!(f, "{}:{line}: {reason}", self.file.display())?;
        }
        match self.skipped.saturating_sub(SHOWN as u64) {
            0 => Ok(()),
            more => writeln!(f, "and {more} more; --json lists the first {}", Problem::KEPT),
        }
    }
}
