//! The positions that training games start from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use outply_chess::formats::{FormatError, Positions, report_skipped};
use outply_chess::{Game, Openings, Stream, WonEndings};
use outply_proto::wire;
use outply_run::config::Config;

/// After this many held-out positions in a row, the supply is taken to hold nothing else.
const MAX_SKIPS: usize = 50_000;

enum Supply {
    Generated(Box<Openings>),
    File(Box<Positions>),
}

impl Supply {
    fn new(file: Option<&Path>, seed: u64) -> Result<Self, FormatError> {
        Ok(match file {
            Some(path) => Self::File(Box::new(Positions::open(path, seed)?)),
            None => {
                Self::Generated(Box::new(Openings::with_repeats(seed).within(Stream::Training)))
            }
        })
    }
}

/// The hashes of the positions that checkpoints are judged on.
#[derive(Default)]
pub struct HeldOutPositions {
    pub openings: HashSet<u64>,
    pub puzzles: HashSet<u64>,
}

/// An endless supply of start positions, without those that are held out.
pub struct StartPositions {
    supply: Supply,
    file: Option<PathBuf>,
    endings: WonEndings,
    /// The share of games that start from a won ending, and that share summed since the last such game.
    ending_share: f64,
    endings_due: f64,
    held_out: HeldOutPositions,
    has_met_puzzle: bool,
    whole_games: bool,
}

impl StartPositions {
    pub fn new(
        config: &Config,
        seed: u64,
        held_out: HeldOutPositions,
    ) -> Result<Self, FormatError> {
        let file = config.play.positions.as_deref();
        let supply = Supply::new(file, seed)?;
        if let (Some(path), Supply::File(positions)) = (file, &supply) {
            report_skipped(path, positions.skipped(), positions.problems());
        }
        let endings = WonEndings::new(seed);
        Ok(Self {
            supply,
            file: config.play.positions.clone(),
            endings,
            ending_share: config.ending_share(),
            endings_due: 0.0,
            held_out,
            has_met_puzzle: false,
            whole_games: config.reads_whole_games(),
        })
    }

    /// The same supply, in another order.
    pub fn reseeded(self, seed: u64) -> Result<Self, FormatError> {
        let supply = Supply::new(self.file.as_deref(), seed)?;
        Ok(Self { supply, endings: WonEndings::new(seed), ..self })
    }

    pub fn take(&mut self, count: usize) -> Result<Vec<wire::Position>, FormatError> {
        (0..count).map(|_| Ok(wire::Position::new(&self.next()?, self.whole_games))).collect()
    }

    fn next(&mut self) -> Result<Game, FormatError> {
        self.endings_due += self.ending_share;
        if self.endings_due >= 1.0 {
            self.endings_due -= 1.0;
            return Ok(self.endings.next().expect("endings never run out"));
        }
        let mut skips = 0;
        loop {
            let game = match &mut self.supply {
                Supply::Generated(openings) => openings.next().expect("openings never run out"),
                Supply::File(positions) => positions.next_start()?,
            };
            let is_puzzle = self.held_out.puzzles.contains(&game.key());
            if !is_puzzle && !self.held_out.openings.contains(&game.key()) {
                return Ok(game);
            }
            if is_puzzle && !std::mem::replace(&mut self.has_met_puzzle, true) {
                tracing::warn!(
                    "--positions holds puzzles of evaluation.puzzles, such as {}; no training game starts \
                     from those",
                    game.fen()
                );
            }
            skips += 1;
            if skips == MAX_SKIPS {
                return Err(FormatError::Unsupported {
                    path: self.file.clone().unwrap_or_default(),
                    reason: "all its positions are the evaluation's openings or puzzles, which must stay \
                             unseen; give --positions a file of its own"
                        .into(),
                });
            }
        }
    }
}
