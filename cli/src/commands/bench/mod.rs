//! `outply bench`: the real pipeline without evaluators, timed.

mod learner_only;
mod pipeline;
mod replay;
mod stages;

use std::fmt;
use std::path::PathBuf;

use outply_engine::find_stockfish;
use outply_model::{DeviceChoice, Head, Weights};
use serde::Serialize;

use self::pipeline::{Trained, engine_limit, train};
use crate::access::ClientArgs;
use crate::checkpoint;
use crate::failure::{Blame, bad_input, bad_usage};
use crate::machine::{self, Shares};
use crate::output::Output;
use crate::settings::TrainingArgs;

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
    /// One setting, such as model.size=small; may be repeated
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
    /// Time only the learner's steps, on made-up groups, as when judging a GPU
    #[arg(long, conflicts_with_all = ["replay", "actors", "depth"])]
    learner_only: bool,
}

#[derive(Serialize)]
struct Measured {
    parameters: u64,
    seconds: f64,
    groups_per_second: f64,
    flat_fraction: f64,
    engine_limit: f64,
    stages: Vec<stages::Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<replay::Intake>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    if !(0.1..=86_400.0).contains(&args.seconds) {
        return Err(bad_usage(format!(
            "--seconds is {}; it must be from 0.1 to 86400",
            args.seconds
        )));
    }
    let scratch = tempfile::tempdir()?;
    let mut set = args.set;
    set.extend(
        ["warm_start.fraction=0", "scoring.late_fraction=0", "evaluation.wait_seconds=0"]
            .map(String::from),
    );
    set.extend(args.depth.map(|depth| format!("scoring.depth={depth}")));
    // The budget only shapes the learning rate's schedule. The benchmark's own clock ends the run.
    let minutes = Some((args.seconds + 30.0) / 40.0);
    let training = TrainingArgs {
        run: Some(scratch.path().into()),
        config: args.config,
        set,
        init: args.init,
        minutes,
        device: args.device,
        ..TrainingArgs::default()
    };
    let settings = training.resolve()?;
    let config = settings.config.clone();
    let weights = match &config.init {
        Some(name) => Weights::from_safetensors(&checkpoint::load(name)?.bytes)
            .and_then(|weights| weights.expect(Head::Moves))
            .map_err(bad_input)?,
        None => Weights::random(config.layout(), config.seed),
    };
    if args.learner_only {
        return output.print(&learner_only::measure(&config, &weights, args.seconds)?);
    }
    let stockfish = find_stockfish(args.engine.as_deref()).map_err(Blame::blame)?;

    let Trained { progress: [first, last], groups, engine_seconds } =
        train(settings, &stockfish, &Shares::new(args.actors, &config), args.seconds)?;
    let (seconds, counted) = (last.seconds - first.seconds, (last.groups - first.groups) as f64);
    let flat_fraction = (last.flat_groups - first.flat_groups) as f64 / counted.max(1.0);
    let engine_limit = engine_limit(&config, &stockfish, &groups, (args.seconds / 2.0).min(60.0))?;
    let engine_alone_seconds = machine::cores() as f64 / engine_limit;
    let observed = stages::Observed { engine_seconds, engine_alone_seconds, flat_fraction };
    let stages =
        stages::measure(&config, &weights, &groups, &observed, (args.seconds / 20.0).min(2.0))?;
    let replay = |connections| {
        let settings =
            TrainingArgs { run: Some(scratch.path().join("replay")), ..training }.resolve()?;
        replay::measure(
            super::learner::open(settings, &ClientArgs::from_environment())?,
            groups,
            connections,
            args.seconds,
        )
    };
    output.print(&Measured {
        parameters: weights.layout().parameter_count(),
        seconds,
        groups_per_second: counted / seconds,
        flat_fraction,
        engine_limit,
        stages,
        replay: args.replay.map(replay).transpose()?,
    })
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            parameters,
            seconds,
            groups_per_second: rate,
            flat_fraction: flat,
            engine_limit,
            stages,
            replay,
        } = self;
        writeln!(f, "Model         {parameters} parameters")?;
        writeln!(
            f,
            "Groups        {rate:.0} a second over {seconds:.0} s; {:.1}% flat",
            100.0 * flat
        )?;
        writeln!(f, "Not flat      {:.0} a second", rate * (1.0 - flat))?;
        writeln!(
            f,
            "Engine limit  {engine_limit:.0} a second, with every core given to Stockfish"
        )?;
        if let Some(replay::Intake { connections, groups_per_second: rate, fewest, most }) = replay
        {
            writeln!(
                f,
                "Intake        {rate:.0} a second from {connections} connections, each of which sent {fewest} to {most}"
            )?;
        }
        writeln!(f, "\nMicroseconds of one core for a group\nStage             Cost   Limit")?;
        stages.iter().try_for_each(|stage| writeln!(f, "{stage}"))
    }
}
