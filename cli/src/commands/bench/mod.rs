//! `outply bench`: the real pipeline without evaluators, timed.

mod replay;

use std::fmt;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use outply_actor::{Actor, group_search};
use outply_engine::{Pool, find_stockfish};
use outply_learner::{Config, Listener, Report};
use outply_model::DeviceChoice;
use outply_proto::{Group, Remote, wire};
use outply_store::{Endpoints, FORMAT, Progress};
use serde::Serialize;

use crate::access::{self, ClientArgs};
use crate::failure::{Blame, bad_usage};
use crate::machine::{self, Shares};
use crate::output::Output;
use crate::settings::{Settings, TrainingArgs};

/// Untimed, while kernels are compiled and queues fill.
const WARM_UP_SECONDS: f64 = 2.0;
/// How many groups each actor keeps for the engines to score again.
const GROUPS_KEPT: usize = 4096;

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
}

#[derive(Serialize)]
struct Measured {
    parameters: u64,
    seconds: f64,
    groups_per_second: f64,
    flat_fraction: f64,
    engine_limit: f64,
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
    set.extend(["warm_start.fraction=0", "evaluation.wait_seconds=0"].map(String::from));
    set.extend(args.depth.map(|depth| format!("scoring.depth={depth}")));
    // The budget only shapes the learning rate's schedule. The clock below ends the run.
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
    let stockfish = find_stockfish(args.engine.as_deref()).map_err(Blame::blame)?;

    let ([first, last], groups) =
        train(settings, &stockfish, &Shares::new(args.actors), args.seconds)?;
    let (seconds, counted) = (last.seconds - first.seconds, (last.groups - first.groups) as f64);
    let reference = outply_store::Run::open(scratch.path())?.checkpoint(0).manifest()?;
    let engine_limit = engine_limit(&config, &stockfish, &groups, (args.seconds / 4.0).min(5.0))?;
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
        parameters: reference.parameters,
        seconds,
        groups_per_second: counted / seconds,
        flat_fraction: (last.flat_groups - first.flat_groups) as f64 / counted.max(1.0),
        engine_limit,
        replay: args.replay.map(replay).transpose()?,
    })
}

/// The run's counters at both ends of the timed stretch, and some of its groups.
fn train(
    settings: Settings,
    stockfish: &Path,
    shares: &Shares,
    seconds: f64,
) -> anyhow::Result<([Progress; 2], Vec<wire::Group>)> {
    let (stop, device) = (crate::interrupt::flag()?, settings.config.device);
    outply_model::use_threads(shares.learner_threads);
    let learner = super::learner::open(settings, &ClientArgs::from_environment())?;
    let socket = TcpListener::bind("127.0.0.1:0")?;
    let endpoints = Endpoints {
        format: FORMAT,
        grpc: access::url("http", &socket)?,
        http: String::new(),
        pid: std::process::id(),
    };
    let (mut first, mut last) = (None::<Progress>, None);
    let mut observer = |Report { progress, .. }: &Report| match &first {
        None if progress.groups > 0 && progress.seconds >= WARM_UP_SECONDS.min(seconds) => {
            first = Some((*progress).clone())
        }
        Some(first) if last.is_none() && progress.seconds - first.seconds >= seconds => {
            last = Some((*progress).clone());
            stop.store(true, Ordering::Relaxed);
        }
        _ => {}
    };
    let groups = std::thread::scope(|scope| {
        let work = || {
            machine::give_way_to_learner();
            let pool = Pool::start(stockfish, shares.engines).map_err(Blame::blame);
            let kept = pool.and_then(|pool| act(&endpoints.grpc, &pool, device, &stop));
            stop.store(true, Ordering::Relaxed);
            kept
        };
        let actors: Vec<_> = (0..shares.actors).map(|_| scope.spawn(work)).collect();
        let trained = learner.run(
            Listener { socket, token: None, tls: None },
            &endpoints,
            &stop,
            &mut observer,
        );
        stop.store(true, Ordering::Relaxed);
        let kept = actors.into_iter().map(|actor| actor.join().expect("an actor does not panic"));
        trained.map_err(Blame::blame).and(kept.collect::<anyhow::Result<Vec<_>>>())
    })?;
    let (first, last) = first.zip(last).ok_or_else(|| {
        anyhow::anyhow!("stopped before the time was up, so nothing was measured")
    })?;
    Ok(([first, last], groups.concat()))
}

fn act(
    url: &str,
    pool: &Pool,
    device: DeviceChoice,
    stop: &Arc<AtomicBool>,
) -> anyhow::Result<Vec<wire::Group>> {
    outply_model::use_threads(1);
    let mut kept = std::collections::VecDeque::new();
    let mut observer = |batch: &wire::Batch| {
        kept.extend(batch.groups.iter().cloned());
        kept.drain(..kept.len().saturating_sub(GROUPS_KEPT));
    };
    let actor = Actor { name: "bench".into(), pool, device, observer: &mut observer };
    actor.run(&Remote::new(url, None, None, stop.clone())?, Duration::from_secs(30))?;
    Ok(kept.into())
}

/// The groups a second that Stockfish scores when it has every core to itself.
fn engine_limit(
    config: &Config,
    stockfish: &Path,
    groups: &[wire::Group],
    seconds: f64,
) -> anyhow::Result<f64> {
    let settings = config.actor_settings()?;
    let search = |sent| {
        let Group { game, samples, .. } = Group::check(sent, &settings)?;
        anyhow::Ok(group_search(
            &game,
            samples.iter().filter_map(|sample| game.legal_move(sample.index)),
            settings.group_depth,
        ))
    };
    let searches = groups.iter().map(search).collect::<anyhow::Result<Vec<_>>>()?;
    let pool = Pool::start(stockfish, machine::cores())?;
    // One batch is always queued behind the one being waited for, so no engine idles.
    let batches = searches.chunks(32 * machine::cores()).cycle();
    let mut batches = batches
        .map(|batch| (batch.len(), pool.submit(batch.iter().flatten().cloned().collect())))
        .peekable();
    let (began, mut scored) = (Instant::now(), 0);
    while let Some((count, pending)) =
        batches.next().filter(|_| began.elapsed().as_secs_f64() < seconds)
    {
        batches.peek();
        pending.wait()?;
        scored += count;
    }
    Ok(scored as f64 / began.elapsed().as_secs_f64())
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            parameters,
            seconds,
            groups_per_second: rate,
            flat_fraction: flat,
            engine_limit,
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
        Ok(())
    }
}
