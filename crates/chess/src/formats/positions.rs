//! An endless, shuffled supply of start positions for training.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Game;
use crate::formats::{FormatError, MainLine, Problem, Reader, Record};

/// The shuffle window is full at this many records, or at `WINDOW_PLIES`: about 12 MB in all.
const WINDOW_RECORDS: usize = 16_384;
const WINDOW_PLIES: usize = 1 << 20;
/// Draws from one game before settling for its first position.
const ATTEMPTS: usize = 8;

/// [`Positions::keys`] reads no further than this many positions.
const MOST_KEYS: usize = 8 << 20;

/// Start positions from a file, for ever, in bounded memory.
///
/// Each pass over the file takes one position from each record: a random one from a played game, and
/// the final one from anything else. The order is shuffled within a window of thousands of records.
pub struct Positions {
    path: PathBuf,
    reader: Reader,
    rng: ChaCha8Rng,
    window: Vec<Source>,
    /// Plies held in `window`.
    plies: usize,
    supply: Supply,
    /// What the first complete pass skipped.
    first_pass: Option<(u64, Vec<Problem>)>,
}

enum Supply {
    /// The file is larger than the window. `any` says whether this pass has given a record.
    Streamed { any: bool },
    /// The window holds the whole file, and is dealt like a deck: `left` are still to come.
    Held { left: usize },
}

/// A record that has at least one unfinished position.
struct Source {
    line: MainLine,
    anywhere: bool,
}

impl Positions {
    /// Opens a file of any [`crate::formats::Kind`]. A file without an unfinished position is an error.
    pub fn open(path: &Path, seed: u64) -> Result<Self, FormatError> {
        let mut positions = Self {
            path: path.into(),
            reader: Reader::open(path)?,
            rng: ChaCha8Rng::seed_from_u64(seed),
            window: Vec::new(),
            plies: 0,
            supply: Supply::Streamed { any: false },
            first_pass: None,
        };
        if !positions.fill()? {
            if positions.window.is_empty() {
                return Err(positions.reader.no_positions());
            }
            positions.supply = Supply::Held { left: 0 };
        }
        Ok(positions)
    }

    /// The [`Game::key`] of every position that a file can give as a start, among its first eight million.
    pub fn keys(path: &Path) -> Result<HashSet<u64>, FormatError> {
        let (mut keys, mut reader, mut read) = (HashSet::new(), Reader::open(path)?, 0);
        while let Some(record) = reader.next().filter(|_| read < MOST_KEYS) {
            let Source { line, anywhere } = Source::new(record?);
            keys.insert(line.game_at(usize::MAX).key());
            keys.extend(line.keys().filter(|_| anywhere));
            read += 1 + if anywhere { line.plies() } else { 0 };
        }
        Ok(keys)
    }

    /// The next unfinished position, with the moves since its last capture or pawn move.
    ///
    /// It fails only if the file becomes unreadable, or is replaced by one without positions.
    pub fn next_start(&mut self) -> Result<Game, FormatError> {
        if let Supply::Held { left } = &mut self.supply {
            if *left == 0 {
                self.window.shuffle(&mut self.rng);
                *left = self.window.len();
            }
            *left -= 1;
            return Ok(self.window[*left].draw(&mut self.rng));
        }
        while !self.fill()? {
            self.rewind()?;
        }
        let source = self.window.swap_remove(self.rng.random_range(0..self.window.len()));
        self.plies -= source.line.plies();
        Ok(source.draw(&mut self.rng))
    }

    /// How many records have been skipped so far. Later passes do not count them again.
    pub fn skipped(&self) -> u64 {
        self.first_pass.as_ref().map_or(self.reader.skipped(), |(skipped, _)| *skipped)
    }

    /// The first [`Problem::KEPT`] of the skipped records.
    pub fn problems(&self) -> &[Problem] {
        self.first_pass.as_ref().map_or(self.reader.problems(), |(_, problems)| problems)
    }

    /// Reads until the window is full. Returns false if the file ends first.
    fn fill(&mut self) -> Result<bool, FormatError> {
        while self.window.len() < WINDOW_RECORDS && self.plies < WINDOW_PLIES {
            let Some(record) = self.reader.next() else { return Ok(false) };
            let source = Source::new(record?);
            if let Some(ending) = source.fallback().ending() {
                self.reader.skip_last(format!("the game is already over, by {ending}"));
                continue;
            }
            self.plies += source.line.plies();
            self.window.push(source);
            self.supply = Supply::Streamed { any: true };
        }
        Ok(true)
    }

    fn rewind(&mut self) -> Result<(), FormatError> {
        if matches!(self.supply, Supply::Streamed { any: false }) {
            return Err(self.reader.no_positions());
        }
        let ended = std::mem::replace(&mut self.reader, Reader::open(&self.path)?);
        self.first_pass.get_or_insert_with(|| (ended.skipped(), ended.problems().to_vec()));
        self.supply = Supply::Streamed { any: false };
        Ok(())
    }
}

impl Source {
    fn new(record: Record) -> Self {
        match record {
            Record::Game(game) => {
                let anywhere = !game.is_opening_line()
                    || game.main_line.game_at(usize::MAX).ending().is_some();
                Self { line: game.main_line, anywhere }
            }
            other => Self { line: MainLine::from(&other.into_game()), anywhere: false },
        }
    }

    fn fallback(&self) -> Game {
        self.line.game_at(if self.anywhere { 0 } else { usize::MAX })
    }

    fn draw(&self, rng: &mut ChaCha8Rng) -> Game {
        let attempts = if self.anywhere { ATTEMPTS } else { 0 };
        (0..attempts)
            .map(|_| self.line.game_at(rng.random_range(0..=self.line.plies())))
            .find(|game| game.ending().is_none())
            .unwrap_or_else(|| self.fallback())
    }
}
