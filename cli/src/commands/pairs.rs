//! `outply pairs`: a file of preference pairs.

use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use outply_formats::{Dropped, Kind, Pair, Reader, Record, WholeFile};
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};
use outply_learner::report_skipped;
use serde::Serialize;

use super::sampling::SamplingArgs;
use crate::failure::{bad_input, bad_usage};
use crate::output::Output;
use crate::settings::ConfigArgs;
use crate::terminal;

/// Self-play never runs out, so it stops after this many positions in a row without a pair.
const MAX_BARREN: u64 = 20_000;

#[derive(clap::Args)]
pub struct Args {
    /// The JSONL file to write or replace; .gz or .zst compresses it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How many pairs; fewer if the input runs out
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// The least that the chosen move must be better by
    #[arg(long, value_name = "CP", default_value_t = 50, value_parser = clap::value_parser!(u32).range(..=20_000))]
    min_gap: u32,
    /// Lichess evaluations to take the best and the worst line from, instead of searching
    #[arg(long, value_name = "FILE", conflicts_with_all = ["policy", "positions"])]
    evals: Option<PathBuf>,
    /// Moves to draw from the policy, or the engine's best lines, of which the best and worst are kept
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(2..=256))]
    moves: u16,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(Serialize)]
struct Written {
    pairs: u64,
    dropped: u64,
    dropped_by_reason: Dropped,
    path: String,
}

struct Sieve {
    out: WholeFile,
    wanted: u64,
    min_gap: u32,
    bar: ProgressBar,
    pairs: u64,
    dropped: Dropped,
}

impl Sieve {
    /// Writes the pair of some scored moves, or counts why there is none. Says whether there was one.
    fn offer(&mut self, game: &Game, scored: &[(Move, Centipawns)]) -> anyhow::Result<bool> {
        let pair =
            Pair::of_extremes(game, scored, self.min_gap).map_err(|why| self.dropped.add(why));
        if let Ok(pair) = &pair {
            self.out.write_json(pair)?;
            self.pairs += 1;
            self.bar.inc(1);
        }
        Ok(pair.is_ok())
    }

    fn read_evaluations(&mut self, path: &Path) -> anyhow::Result<()> {
        let mut reader = Reader::open_as(path, Kind::Evaluations).map_err(bad_input)?;
        while self.pairs < self.wanted
            && let Some(Record::Evaluation(record)) =
                reader.next().transpose().map_err(bad_input)?
        {
            let scored: Vec<_> =
                record.rivals.iter().map(|line| (line.moves[0], line.score)).collect();
            self.offer(&record.game, &scored)?;
        }
        report_skipped(path, reader.skipped(), reader.problems());
        self.dropped.add_many("unreadable", reader.skipped());
        Ok(())
    }
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Args { out, count, min_gap, evals, moves, sampling, config } = args;
    let place = |path: &PathBuf| path.canonicalize().ok();
    if place(&out).is_some()
        && evals.iter().chain(&sampling.positions).any(|input| place(input) == place(&out))
    {
        return Err(bad_usage(format!(
            "--out {} is the input; choose another name",
            out.display()
        )));
    }
    let config = config.resolve()?;
    let mut sieve = Sieve {
        out: WholeFile::create(&out).map_err(bad_input)?,
        wanted: count,
        min_gap,
        bar: terminal::bar(count, "[{bar:30}] {human_pos} of {human_len} pairs, {eta} left"),
        pairs: 0,
        dropped: Dropped::default(),
    };
    let (is_on_policy, mut barren) = (sampling.policy.is_some(), 0);
    match &evals {
        Some(path) => sieve.read_evaluations(path)?,
        None => sampling.sample(&config, (moves.into(), is_on_policy), |game, scored| {
            let worth = |&(played, cp): &_| (played, outply_reward::worth(game, played, cp));
            let mut scored: Vec<_> = scored.iter().map(worth).collect();
            scored.sort_by_key(|&(_, cp)| -cp);
            scored.truncate(moves.into());
            barren = if sieve.offer(game, &scored)? { 0 } else { barren + 1 };
            let is_over = sieve.pairs == count || barren == MAX_BARREN;
            Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?,
    }
    let Sieve { out: file, pairs, dropped, bar, .. } = sieve;
    bar.finish_and_clear();
    if pairs < count {
        tracing::warn!(
            "the input gave {pairs} of the {count} pairs; lower --min-gap, or give more --positions"
        );
    }
    file.finish()?;
    let path = out.display().to_string();
    output.print(&Written { pairs, dropped: dropped.total(), dropped_by_reason: dropped, path })
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "wrote {} pairs to {}; dropped: {}",
            self.pairs, self.path, self.dropped_by_reason
        )
    }
}
