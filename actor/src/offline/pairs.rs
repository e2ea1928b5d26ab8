//! Mining preference pairs: the best and the worst of some scored moves.

use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use outply_chess::formats::{
    Dropped, Kind, PreferencePair, Reader, Record, WholeFile, report_skipped,
};
use outply_run::Error;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::offline::Sampler;

/// Self-play never runs out, so it stops after this many positions in a row without a pair.
const MAX_POSITIONS_WITHOUT_PAIR: u64 = 20_000;

/// A file of pairs that is being written. It appears, whole, only at [`Self::finish`].
pub struct PairMiner<'a> {
    path: PathBuf,
    file: WholeFile,
    wanted: u64,
    min_gap: u32,
    on_pair: &'a dyn Fn(),
    pairs: u64,
    dropped: Dropped,
    has_dropped_single_lines: bool,
}

/// What a [`PairMiner`] wrote, and what it left out.
#[derive(Serialize)]
pub struct PairsWritten {
    pairs: u64,
    dropped: u64,
    dropped_by_reason: Dropped,
    path: String,
}

impl<'a> PairMiner<'a> {
    /// Begins a file of `wanted` pairs, whose moves differ by `min_gap` centipawns or more.
    pub fn create(
        path: PathBuf,
        wanted: u64,
        min_gap: u32,
        on_pair: &'a dyn Fn(),
    ) -> Result<Self, Error> {
        let file = WholeFile::create(&path)?;
        Ok(Self {
            path,
            file,
            wanted,
            min_gap,
            on_pair,
            pairs: 0,
            dropped: Dropped::default(),
            has_dropped_single_lines: false,
        })
    }

    /// Takes pairs from the lines of Lichess evaluations.
    ///
    /// With a `seed`, a record of one line pairs its move with another at random, by an unknown gap.
    pub fn read_evaluations(&mut self, path: &Path, seed: Option<u64>) -> Result<(), Error> {
        let mut rng = seed.map(ChaCha8Rng::seed_from_u64);
        let mut reader = Reader::open_as(path, Kind::Evaluations)?;
        while self.pairs < self.wanted
            && let Some(Record::Evaluation(record)) = reader.next().transpose()?
        {
            let scored: Vec<_> =
                record.rivals.iter().map(|line| (line.moves[0], line.score)).collect();
            self.has_dropped_single_lines |= scored.is_empty() && rng.is_none();
            self.add(match &mut rng {
                _ if !scored.is_empty() => {
                    PreferencePair::of_extremes(&record.game, &scored, self.min_gap)
                }
                Some(rng) => PreferencePair::over_another(
                    &record.game,
                    record.lines[0].moves[0],
                    rng.random(),
                ),
                None => Err("one move"),
            })?;
        }
        report_skipped(path, reader.skipped(), reader.problems());
        self.dropped.add_many("unreadable", reader.skipped());
        Ok(())
    }

    /// Takes pairs from this many `moves` of each position: the policy's draws, or the engine's best.
    pub fn sample(&mut self, sampler: &Sampler, moves: usize) -> Result<(), Error> {
        let mut without_pair = 0;
        sampler.run(moves, sampler.policy.is_some(), |game, scored| {
            let worth = |&(played, cp): &_| (played, outply_reward::worth(game, played, cp));
            let mut scored: Vec<_> = scored.iter().map(worth).collect();
            scored.sort_by_key(|&(_, cp)| -cp);
            scored.truncate(moves);
            let pair = PreferencePair::of_extremes(game, &scored, self.min_gap);
            without_pair = if self.add(pair)? { 0 } else { without_pair + 1 };
            let is_over = self.pairs == self.wanted || without_pair == MAX_POSITIONS_WITHOUT_PAIR;
            Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }

    /// Writes a pair, or counts why there is none. Says whether there was one.
    fn add(&mut self, pair: Result<PreferencePair, &'static str>) -> Result<bool, Error> {
        let pair = pair.map_err(|why| self.dropped.add(why));
        if let Ok(pair) = &pair {
            self.file.write_json(pair).map_err(Error::failed)?;
            self.pairs += 1;
            (self.on_pair)();
        }
        Ok(pair.is_ok())
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result<PairsWritten, Error> {
        let Self { path, file, wanted, pairs, dropped, .. } = self;
        if pairs < wanted {
            let remedy = match (self.has_dropped_single_lines, dropped.count("gap too small")) {
                (true, _) => "a record of one line has no gap, so leave out --min-gap to use those",
                (_, 1..) => "lower --min-gap, or give more positions",
                _ => "give more positions",
            };
            tracing::warn!("the input gave {pairs} of the {wanted} pairs; {remedy}");
        }
        file.finish().map_err(Error::failed)?;
        let path = path.display().to_string();
        Ok(PairsWritten { pairs, dropped: dropped.total(), dropped_by_reason: dropped, path })
    }
}

impl fmt::Display for PairsWritten {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "wrote {} pairs to {}; dropped: {}",
            self.pairs, self.path, self.dropped_by_reason
        )
    }
}
