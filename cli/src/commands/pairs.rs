//! `outply pairs`: a file of preference pairs.

use std::path::PathBuf;

use outply_actor::offline::PairMiner;

use super::sampling::SamplingArgs;
use crate::output::Output;
use crate::settings::ConfigArgs;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The JSONL file to write or replace; .gz or .zst compresses it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How many pairs; fewer if the input runs out
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// The least that the chosen move must be better by. Giving it leaves out evaluations of one line, whose gap is not known [default: 50]
    #[arg(long, value_name = "CP", value_parser = clap::value_parser!(u32).range(..=20_000))]
    min_gap: Option<u32>,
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

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Args { out, count, min_gap, evals, moves, sampling, config } = args;
    let config = config.resolve()?;
    crate::overwrite::check("out", &out, config.play.positions.as_slice())?;
    let bar = terminal::bar(count, "[{bar:30}] {human_pos} of {human_len} pairs, {eta} left");
    let on_pair = || bar.inc(1);
    let mut miner = PairMiner::create(out, count, min_gap.unwrap_or(50), &on_pair)?;
    match &evals {
        Some(path) => miner
            .read_evaluations(path, min_gap.is_none_or(|gap| gap == 0).then_some(sampling.seed))?,
        None => miner.sample(&sampling.start(config)?, moves.into())?,
    }
    bar.finish_and_clear();
    output.print(&miner.finish()?)
}
