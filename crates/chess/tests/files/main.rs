//! Reading and writing real files on disk.

mod book;
mod containers;
mod damage;
mod epd;
mod evaluations;
mod joined;
mod limits;
mod pgn;
mod positions;
mod samples;
mod tables;
mod writers;

use std::io::Write;

use outply_chess::formats::{FormatError, Problem, Reader, Record};
use outply_chess::{Game, uci};
use tempfile::NamedTempFile;

/// A temporary file whose name ends in `suffix`.
fn file(suffix: &str, content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(suffix).unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

/// All that a reader gives for one file.
struct Reading {
    records: Vec<Record>,
    skipped: u64,
    problems: Vec<Problem>,
}

fn try_read(suffix: &str, content: impl AsRef<[u8]>) -> Result<Reading, FormatError> {
    let file = file(suffix, content);
    let mut reader = Reader::open(file.path())?;
    let records = reader.by_ref().collect::<Result<_, _>>()?;
    Ok(Reading { records, skipped: reader.skipped(), problems: reader.problems().to_vec() })
}

#[track_caller]
fn read(suffix: &str, content: impl AsRef<[u8]>) -> Reading {
    try_read(suffix, content).unwrap()
}

/// The message with which a whole file is refused.
#[track_caller]
fn refusal(suffix: &str, content: impl AsRef<[u8]>) -> String {
    try_read(suffix, content).err().expect("the file is refused").to_string()
}

fn moves(game: &Game) -> String {
    game.moves().iter().copied().map(uci).collect::<Vec<_>>().join(" ")
}

impl Reading {
    /// Checks that exactly these records were skipped: each a line, and a part of the reason.
    #[track_caller]
    fn skipping(self, expected: &[(u64, &str)]) -> Self {
        assert_eq!(self.skipped, expected.len() as u64, "{:?}", self.problems);
        for (problem, (line, cause)) in self.problems.iter().zip(expected) {
            assert!(problem.line == *line && problem.reason.contains(cause), "{cause}: {problem}");
        }
        self
    }

    #[track_caller]
    fn clean(self) -> Self {
        self.skipping(&[])
    }

    fn games(self) -> impl Iterator<Item = Game> {
        self.records.into_iter().map(Record::into_game)
    }

    fn moves(self) -> Vec<String> {
        self.games().map(|game| moves(&game)).collect()
    }

    fn fens(self) -> Vec<String> {
        self.games().map(|game| game.fen()).collect()
    }

    /// Every field of every record, for comparing two readings.
    fn contents(&self) -> Vec<String> {
        self.records.iter().map(|record| format!("{record:?}")).collect()
    }
}
