//! Timing the learner with its actors, and then Stockfish alone on the same groups.

use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, Instant};

use outply_actor::{Actor, group_search};
use outply_launch::{CoreShares, cores, lower_priority, open_learner};
use outply_learner::{Listener, Report};
use outply_model::DeviceChoice;
use outply_proto::{Remote, ScoredGroup, wire};
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::{Config, Settings};
use outply_run::store::{Endpoints, Progress};
use outply_uci::Pool;
use rand::seq::SliceRandom;
use tokio_util::sync::CancellationToken;

/// Untimed, while kernels are compiled and queues fill.
const WARM_UP_SECONDS: f64 = 2.0;
/// How many groups each actor keeps for the engines to score again.
const GROUPS_KEPT: usize = 4096;

pub struct Trained {
    /// The run's counters at both ends of the timed part.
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
    loader: &Loader,
    stockfish: &Path,
    shares: &CoreShares,
    seconds: f64,
    interrupt: &CancellationToken,
) -> Result<Trained, Error> {
    let stop = &interrupt.child_token();
    outply_model::use_threads(shares.learner_threads);
    let learner = open_learner(settings, loader)?;
    let socket = TcpListener::bind("127.0.0.1:0")?;
    let endpoints = Endpoints::new(format!("http://{}", socket.local_addr()?));
    let (mut first, mut last) = (None::<Progress>, None);
    let mut observer = |Report { progress, .. }: &Report| match &first {
        None if progress.groups > 0 && progress.seconds >= WARM_UP_SECONDS.min(seconds) => {
            first = Some((*progress).clone())
        }
        Some(first)
            if last.is_none()
                && progress.groups > first.groups
                && progress.seconds - first.seconds >= seconds =>
        {
            last = Some((*progress).clone());
            stop.cancel();
        }
        _ => {}
    };
    let groups = std::thread::scope(|scope| {
        let work = |device| {
            lower_priority();
            let pool = Pool::start(stockfish, shares.engines).map_err(Error::from);
            let kept = pool.and_then(|pool| act(&endpoints.grpc, &pool, device, stop));
            stop.cancel();
            kept
        };
        let start = |number| scope.spawn(move || work(shares.actor_device(number)));
        let actors: Vec<_> = (0..shares.actors).map(start).collect();
        let trained = learner.run(
            Listener { socket, token: None, tls: None },
            &endpoints,
            stop,
            &mut observer,
        );
        stop.cancel();
        let kept = actors.into_iter().map(|actor| actor.join().expect("an actor does not panic"));
        trained.and(kept.collect::<Result<Vec<_>, Error>>())
    })?;
    let (first, last) = first.zip(last).ok_or_else(super::interrupted)?;
    let engine_seconds = children_seconds().unwrap_or(0.0) / last.groups as f64;
    Ok(Trained { progress: [first, last], groups: groups.concat(), engine_seconds })
}

fn act(
    url: &str,
    pool: &Pool,
    device: DeviceChoice,
    stop: &CancellationToken,
) -> Result<Vec<wire::Group>, Error> {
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
) -> Result<f64, Error> {
    let settings = config.sampling();
    let search = |sent| {
        let ScoredGroup { game, samples, .. } =
            ScoredGroup::check(sent, &settings).map_err(Error::failed)?;
        Ok::<_, Error>(group_search(
            &game,
            samples.iter().filter_map(|sample| sample.played),
            config.search_depth(0.0),
        ))
    };
    let mut searches = groups.iter().map(search).collect::<Result<Vec<_>, Error>>()?;
    // Deep searches leave time for only a few groups, and the first are all openings, which cost more.
    searches.shuffle(&mut rand::rng());
    let pool = Pool::start(stockfish, cores())?;
    // One batch is always queued behind the one being waited for, so no engine idles.
    let batches = searches.chunks(32 * cores()).cycle();
    let mut batches = batches
        .map(|batch| {
            (batch.len(), pool.submit_unrepeatable(batch.iter().flatten().cloned().collect()))
        })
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
