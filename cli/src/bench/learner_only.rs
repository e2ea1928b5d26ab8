//! Timing optimiser steps with no actors, which is what a GPU is judged by.

use std::fmt;

use outply_model::{Compute, Weights};
use outply_run::Error;
use outply_run::config::Config;
use serde::Serialize;

use crate::bench::costs::PASSES_TO_LEARN;

/// About the mean number of legal moves.
const MOVES: f64 = 30.0;

/// The speed of the learner alone.
#[derive(Serialize)]
pub struct LearnerSpeed {
    parameters: u64,
    device: String,
    groups_per_second: f64,
    flat_fraction: f64,
    engine_limit: Option<f64>,
    /// Those of the network's matrix products.
    flops_per_second: f64,
    /// Those of one large product on the same device.
    matrix_flops_per_second: f64,
}

pub fn measure(config: &Config, weights: &Weights, seconds: f64) -> Result<LearnerSpeed, Error> {
    outply_model::use_threads(outply_launch::cores().min(8));
    let compute = Compute::select(config.device, config.model.precision)?;
    let groups_per_second = outply_learner::time_steps(config, weights, seconds)?;
    Ok(LearnerSpeed {
        parameters: weights.layout().parameter_count(),
        device: weights.layout().describe_on(compute),
        groups_per_second,
        flat_fraction: 0.0,
        engine_limit: None,
        flops_per_second: groups_per_second * PASSES_TO_LEARN * weights.layout().flops(MOVES),
        matrix_flops_per_second: compute.matrix_flops(),
    })
}

impl fmt::Display for LearnerSpeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (own, most) = (self.flops_per_second / 1e9, self.matrix_flops_per_second / 1e9);
        writeln!(f, "Model      {} parameters on {}", self.parameters, self.device)?;
        writeln!(f, "Positions  {:.0} a second", self.groups_per_second)?;
        write!(
            f,
            "GFLOP/s    {own:.0}, which is {:.0}% of the {most:.0} of one large product",
            100.0 * own / most
        )
    }
}
