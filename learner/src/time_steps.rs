//! Timing the on-policy train step alone, on made-up groups.

use std::time::Instant;

use outply_model::{Compute, Weights};

use crate::random_groups::random_batches;
use crate::state::State;
use crate::{Config, LearnerError};

/// Different batches, so that their shapes vary as real ones do, and no cache holds them all.
const BATCHES: usize = 16;
/// The rewards here are random, so the learning rate is tiny to keep the weights finite.
const RATE: f64 = 1e-6;

/// The groups a second that the learner trains on when it never waits for one. Each step encodes its
/// positions anew, as a real one does.
pub fn time_steps(config: &Config, weights: &Weights, seconds: f64) -> Result<f64, LearnerError> {
    let mut state =
        State::new(config, weights, Compute::select(config.device, config.model.precision)?);
    state.freeze(config);
    let batches = random_batches::<BATCHES>(config)?;
    batches.iter().take(4).for_each(|batch| drop(state.train_step(batch, RATE)));
    let (began, mut steps, mut prefetched) = (Instant::now(), 0, None);
    while steps == 0 || began.elapsed().as_secs_f64() < seconds {
        let stuck =
            || LearnerError::Stuck("the loss is not finite, so no step can be timed".into());
        let means = state.begin_step(&batches[steps % BATCHES], prefetched);
        steps += 1;
        prefetched =
            state.compute.has_gpu_paths().then(|| state.prefetch(&batches[steps % BATCHES]));
        state.finish_step(means, RATE).ok_or_else(stuck)?;
    }
    Ok((steps * config.grpo.groups_per_step) as f64 / began.elapsed().as_secs_f64())
}
