//! A learner that trains, fed by a large fleet: replaying connections of mixed speeds, behind a delay.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use outply_learner::{Learner, Report};
use outply_proto::wire;
use outply_run::Error;
use outply_run::store::Endpoints;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::bench::replay::{Machine, Replayers};

/// The fastest machine of a fleet is this many times as fast as the slowest.
const SPREAD: f64 = 30.0;

/// The fleet to pretend to be.
#[derive(Clone, Copy)]
pub struct Offer {
    /// What all its machines together can make.
    pub groups_per_second: f64,
    /// The network's round trip.
    pub delay: Duration,
}

#[derive(Serialize)]
pub struct Fleet {
    connections: usize,
    offered_per_second: f64,
    /// Those that reached a batch, and the flat and stale ones.
    groups_per_second: f64,
    stale_fraction: f64,
    learner_busy_fraction: f64,
    /// The share of the training thread's time that went to snapshots of the weights.
    publish_fraction: f64,
    weight_bytes_per_group: f64,
}

/// Totals since the learner began.
#[derive(Clone, Copy, Default)]
struct Totals {
    seconds: f64,
    groups: f64,
    stale: f64,
    busy_seconds: f64,
    publish_seconds: f64,
    weight_bytes: f64,
}

impl Offer {
    /// Speeds in a geometric series.
    fn machines(self, count: usize) -> Vec<Machine> {
        let shares = || (0..count).map(|at| SPREAD.powf(at as f64 / (count - 1).max(1) as f64));
        let (unit, delay) = (self.groups_per_second / shares().sum::<f64>(), self.delay);
        shares().map(|share| Machine { groups_per_second: unit * share, delay }).collect()
    }
}

/// Times `seconds` of training. Before that, every connection has delivered, and a quarter as long has
/// passed for their allowances to settle.
pub fn measure(
    learner: Learner,
    groups: Arc<[wire::Group]>,
    (connections, offer): (usize, Offer),
    seconds: f64,
    stop: &CancellationToken,
) -> Result<Fleet, Error> {
    let (replayers, listener) = Replayers::start(groups, &offer.machines(connections))?;
    let endpoints = Endpoints::new(format!("http://{}", listener.socket.local_addr()?));
    let (mut now, mut joined, mut first, mut last) =
        (Totals::default(), None, None::<Totals>, None);
    let done = stop.child_token();
    let mut observer = |Report { progress, row, .. }: &Report| {
        if replayers.any_has_ended() {
            done.cancel();
        }
        // A row covers the time since the last row, and there is none until a step has been taken.
        if row.seconds <= now.seconds {
            return;
        }
        let spent = |name| row.values.get(name).unwrap_or(&0.0) * (row.seconds - now.seconds);
        now = Totals {
            seconds: row.seconds,
            groups: (progress.groups + progress.stale_groups) as f64,
            stale: progress.stale_groups as f64,
            busy_seconds: now.busy_seconds + spent("learner_busy_share"),
            publish_seconds: now.publish_seconds + spent("learner_publish_share"),
            weight_bytes: replayers.weight_bytes() as f64,
        };
        match (joined, first) {
            (None, _) => joined = replayers.sent().all(|sent| sent > 0).then_some(now.seconds),
            (Some(at), None) => first = (now.seconds >= at + seconds / 4.0).then_some(now),
            (_, Some(first)) if now.seconds >= first.seconds + seconds => {
                last.get_or_insert(now);
                done.cancel();
            }
            _ => {}
        }
    };
    learner.run(listener, &endpoints, &done, &mut observer)?;
    let (first, last) = first.zip(last).ok_or_else(|| replayers.failure())?;
    let (elapsed, groups) = (last.seconds - first.seconds, last.groups - first.groups);
    Ok(Fleet {
        connections,
        offered_per_second: offer.groups_per_second,
        groups_per_second: groups / elapsed,
        stale_fraction: (last.stale - first.stale) / groups,
        learner_busy_fraction: (last.busy_seconds - first.busy_seconds) / elapsed,
        publish_fraction: (last.publish_seconds - first.publish_seconds) / elapsed,
        weight_bytes_per_group: (last.weight_bytes - first.weight_bytes) / groups,
    })
}

impl fmt::Display for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { connections, offered_per_second: offered, groups_per_second: rate, .. } = self;
        let [stale, busy, publishing] =
            [self.stale_fraction, self.learner_busy_fraction, self.publish_fraction]
                .map(|fraction| 100.0 * fraction);
        let bytes = self.weight_bytes_per_group;
        writeln!(
            f,
            "Fleet         {rate:.0} a second of the {offered:.0} that {connections} connections offer; {stale:.1}% stale"
        )?;
        writeln!(f, "Its learner   {busy:.0}% busy, and {publishing:.1}% publishing")?;
        writeln!(f, "Its weights   {bytes:.0} bytes a group, or {:.0} Mbit/s", bytes * rate * 8e-6)
    }
}
