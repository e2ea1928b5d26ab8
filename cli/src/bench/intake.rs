//! How many groups the learner can take in: many connections replay recorded ones, and nothing trains.

use std::sync::Arc;
use std::time::{Duration, Instant};

use outply_learner::Learner;
use outply_proto::wire;
use outply_run::Error;
use serde::Serialize;

use crate::bench::replay::{Machine, Replayers};

#[derive(Serialize)]
pub struct Intake {
    pub connections: usize,
    /// Groups that passed every check, and were encoded for the network.
    pub groups_per_second: f64,
    /// The groups sent by the connection that sent fewest, and by the one that sent most.
    pub fewest: u64,
    pub most: u64,
}

pub fn measure(
    learner: Learner,
    groups: Arc<[wire::Group]>,
    connections: usize,
    seconds: f64,
) -> Result<Intake, Error> {
    let machine = Machine { groups_per_second: f64::INFINITY, delay: Duration::ZERO };
    let (replayers, listener) = Replayers::start(groups, &vec![machine; connections])?;

    // The clock starts once every connection has delivered.
    let mut start: Option<(Instant, u64, Vec<u64>)> = None;
    let mut intake = None;
    learner.discard(listener, Duration::from_millis(100), |taken| {
        match &start {
            None if replayers.sent().all(|count| count > 0) => {
                start = Some((Instant::now(), taken, replayers.sent().collect()))
            }
            Some((began, before, earlier)) if began.elapsed().as_secs_f64() >= seconds => {
                let shares = || replayers.sent().zip(earlier).map(|(now, then)| now - then);
                let groups_per_second = (taken - before) as f64 / began.elapsed().as_secs_f64();
                let (fewest, most) = (shares().min().unwrap_or(0), shares().max().unwrap_or(0));
                // On a slow machine, a short time may not give every connection a turn.
                intake =
                    (fewest > 0).then_some(Intake { connections, groups_per_second, fewest, most });
            }
            _ => {}
        }
        intake.is_none() && !replayers.any_has_ended()
    })?;
    intake.ok_or_else(|| replayers.failure())
}
