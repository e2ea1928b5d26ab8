//! `outply bench`: the real pipeline without evaluators, timed.

use std::path::PathBuf;
use std::time::Duration;

use outply_model::DeviceChoice;
use outply_run::config::Request;
use outply_uci::find_stockfish;

use crate::access::ClientArgs;
use crate::bench::{Bench, Offer};
use crate::failure::bad_usage;
use crate::output::Output;
use crate::{interrupt, machine};

#[derive(clap::Args)]
pub struct Args {
    /// The checkpoint to train. A trained one has more flat groups [default: random weights]
    #[arg(long, value_name = "CHECKPOINT")]
    init: Option<String>,
    /// The engine's depth after each move
    #[arg(long, value_name = "D")]
    depth: Option<u32>,
    /// How long to measure
    #[arg(long, value_name = "S", default_value_t = 20.0)]
    seconds: f64,
    /// A TOML file of settings
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// One setting, such as model.width=128; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Where the networks run: auto, cpu, cuda or cuda:N
    #[arg(long)]
    device: Option<DeviceChoice>,
    /// Actors [default: one for each four cores]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    actors: Option<usize>,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    /// Afterwards, replay the groups over this many connections to a learner that takes no steps
    #[arg(long, value_name = "CONNECTIONS", value_parser = machine::count())]
    replay: Option<usize>,
    /// Make those connections a fleet of mixed speeds that offers this many groups a second in all, and
    /// have the learner train on them
    #[arg(long, value_name = "GROUPS", requires = "replay", value_parser = clap::value_parser!(u32).range(1..))]
    offer: Option<u32>,
    /// That fleet's network round trip
    #[arg(long, value_name = "MS", requires = "offer", value_parser = clap::value_parser!(u64).range(..=10_000))]
    delay: Option<u64>,
    /// Time only the learner's steps, on made-up groups, as when judging a GPU
    #[arg(long, conflicts_with_all = ["replay", "actors", "depth"])]
    learner_only: bool,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    if !(0.1..=86_400.0).contains(&args.seconds) {
        return Err(bad_usage(format!(
            "--seconds is {}; it must be from 0.1 to 86400",
            args.seconds
        )));
    }
    let (scratch, loader) = (tempfile::tempdir()?, ClientArgs::default().loader());
    let request = Request::new(Some(scratch.path().into()), args.config, args.set)
        .flag("init", args.init)?
        .flag("device", args.device)?
        .flag("scoring.depth", args.depth)?;
    let bench = Bench::new(request, &loader, args.seconds)?;
    if args.learner_only {
        return output.print(&bench.learner_only()?);
    }
    let stockfish = find_stockfish(args.engine.as_deref())?;
    let delay = Duration::from_millis(args.delay.unwrap_or(0));
    let offer = args.offer.map(|groups| Offer { groups_per_second: groups.into(), delay });
    let stop = interrupt::on_signal()?;
    output.print(&bench.pipeline(&stockfish, args.actors, args.replay, offer, &stop)?)
}
