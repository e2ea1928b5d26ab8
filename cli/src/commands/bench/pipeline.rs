//! Timing the learner with its actors, and then Stockfish alone on the same groups.

use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use outply_actor::{Actor, group_search};
use outply_engine::Pool;
use outply_learner::{Config, Listener, Report};
use outply_model::DeviceChoice;
use outply_proto::{Group, Remote, wire};
use outply_store::{Endpoints, FORMAT, Progress};
use rand::seq::SliceRandom;

use crate::access::{self, ClientArgs};
use crate::failure::Blame;
use crate::machine::{self, Shares};
use crate::settings::Settings;

/// Untimed, while kernels are compiled and queues fill.
const WARM_UP_SECONDS: f64 = 2.0;
/// How many groups each actor keeps for the engines to score again.
const GROUPS_KEPT: usize = 4096;

pub struct Trained {
    /// The run's counters at both ends of the timed stretch.
    pub progress: [Progress; 2],
    /// Some of its groups.
    pub groups: Vec<wire::Group>,
    /// Stockfish's CPU time for a group, its start included.
    pub engine_seconds: f64,
}

/// The CPU time of the child processes that have ended.
fn children_seconds() -> Option<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    let ticks = stat
        .rsplit_once(") ")?
        .1
        .split(' ')
        .skip(13)
        .take(2)
        .map(|field| field.parse::<f64>().ok());
    Some(ticks.sum::<Option<f64>>()? / 100.0)
}

pub fn train(
    settings: Settings,
    stockfish: &Path,
    shares: &Shares,
    seconds: f64,
) -> anyhow::Result<Trained> {
    let (stop, device) = (crate::interrupt::flag()?, settings.config.device);
    outply_model::use_threads(shares.learner_threads);
    let learner = crate::commands::learner::open(settings, &ClientArgs::from_environment())?;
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
    let engine_seconds = children_seconds().unwrap_or(0.0) / last.groups as f64;
    Ok(Trained { progress: [first, last], groups: groups.concat(), engine_seconds })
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
pub fn engine_limit(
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
    let mut searches = groups.iter().map(search).collect::<anyhow::Result<Vec<_>>>()?;
    // Deep searches leave time for only a few groups, and the first are all openings, which cost more.
    searches.shuffle(&mut rand::rng());
    let pool = Pool::start(stockfish, machine::cores())?;
    // One batch is always queued behind the one being waited for, so no engine idles.
    let batches = searches.chunks(32 * machine::cores()).cycle();
    let mut batches = batches
        .map(|batch| (batch.len(), pool.submit_request(batch.iter().flatten().cloned().collect())))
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
