//! What a group costs in each part of the pipeline, timed alone on one core, beside the least that it could cost.

use std::fmt;
use std::hint::black_box;
use std::time::Instant;

use outply_model::{Compute, Example, Weights};
use outply_proto::{ScoredGroup, wire};
use outply_run::Error;
use outply_run::config::Config;
use prost::Message;
use serde::Serialize;

/// A training pass costs two more forward passes for the gradient, and one for the reference.
pub const PASSES_TO_LEARN: f64 = 4.0;
const GROUPS: usize = 512;

#[derive(Serialize)]
pub struct Cost {
    name: &'static str,
    /// For a group, on one core or on the GPU.
    microseconds: f64,
    /// By Stockfish alone, or by the measured rate of matrix products.
    limit_microseconds: Option<f64>,
}

/// What the whole pipeline showed, for each group.
pub struct Observed {
    pub engine_seconds: f64,
    pub engine_alone_seconds: f64,
    pub flat_fraction: f64,
}

/// Seconds for one call of `work`, over about `seconds`, after one untimed call.
fn time(seconds: f64, mut work: impl FnMut()) -> f64 {
    work();
    let (began, mut calls) = (Instant::now(), 0.0);
    while calls == 0.0 || began.elapsed().as_secs_f64() < seconds {
        work();
        calls += 1.0;
    }
    began.elapsed().as_secs_f64() / calls
}

pub fn measure(
    config: &Config,
    weights: &Weights,
    sent: &[wire::Group],
    observed: &Observed,
    seconds: f64,
) -> Result<Vec<Cost>, Error> {
    outply_model::use_threads(1);
    let (compute, settings) =
        (Compute::select(config.device, config.model.precision)?, config.sampling());
    let sent = &sent[..sent.len().min(GROUPS)];
    let groups = sent
        .iter()
        .map(|group| ScoredGroup::check(group, &settings))
        .collect::<Result<Vec<_>, _>>()
        .map_err(Error::failed)?;
    let count = groups.len() as f64;
    let encode = || groups.iter().map(|group| Example::legal(&group.game)).collect::<Vec<_>>();
    let (examples, policy) = (encode(), weights.on(compute));
    let moves = examples.iter().map(|example| example.moves().len() as f64).sum::<f64>() / count;
    let pass = weights.layout().flops(moves) / compute.matrix_flops();

    let carry = |group: &wire::Group| {
        let received = wire::Group::decode(&group.encode_to_vec()[..]);
        drop(black_box(received.map(|group| ScoredGroup::check(&group, &settings))));
    };
    let trained = 1.0 - observed.flat_fraction;
    let costs = [
        ("engine", observed.engine_seconds, Some(observed.engine_alone_seconds)),
        // The actor and the learner each encode the position.
        ("encoding", 2.0 * time(seconds / 4.0, || drop(black_box(encode()))) / count, None),
        (
            "inference",
            time(seconds, || drop(black_box(policy.logits_of(&examples)))) / count,
            Some(pass),
        ),
        ("transport", time(seconds / 4.0, || sent.iter().for_each(carry)) / count, None),
        (
            "learner",
            trained / outply_learner::time_steps(config, weights, seconds)?,
            Some(trained * PASSES_TO_LEARN * pass),
        ),
    ];
    let cost = |(name, seconds, limit): (_, f64, Option<f64>)| Cost {
        name,
        microseconds: 1e6 * seconds,
        limit_microseconds: limit.map(|limit| 1e6 * limit),
    };
    Ok(costs.map(cost).into())
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<14}{:>8.0}", self.name, self.microseconds)?;
        self.limit_microseconds.map_or(Ok(()), |limit| write!(f, "{limit:>8.0}"))
    }
}
