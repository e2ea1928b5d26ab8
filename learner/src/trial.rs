//! A few train steps, with all that a run does between them, so that `outply doctor` can try a device.

use outply_model::{Compute, Weights, download};

use crate::random_groups::random_batches;
use crate::state::State;
use crate::{Config, LearnerError};

const RATE: f64 = 1e-3;

/// Takes two steps, saves, resumes from the files, takes a third, and publishes from another thread.
/// Returns how each parameter has changed, as an actor would see it.
pub fn trial_run(config: &Config, compute: Compute) -> Result<Vec<f32>, LearnerError> {
    let failed = |what: &str| LearnerError::Stuck(what.into());
    let unusable = |cause| LearnerError::Stuck(format!("its own file does not load: {cause}"));
    let step = |state: &mut State, batch| {
        let means = state.begin_step(batch, Some(state.prefetch(batch)));
        state.finish_step(means, RATE).ok_or_else(|| failed("a step's loss is not finite"))
    };
    let (start, [first, second, third]) =
        (Weights::random(config.layout(), 0), &random_batches(config)?);
    let mut state = State::new(config, &start, compute);
    state.freeze(config);
    step(&mut state, first)?;
    step(&mut state, second)?;

    let (model, optimizer) = (state.model_file(), state.optimizer_file());
    let saved = Weights::from_safetensors(&model).map_err(unusable)?;
    let mut resumed = State::new(config, &saved, compute);
    resumed.freeze(config);
    resumed.step = state.step;
    resumed.restore_optimizer(&optimizer).map_err(unusable)?;
    if resumed.model_file() != model || resumed.optimizer_file() != optimizer {
        return Err(failed("a resumed learner differs from the saved one"));
    }
    step(&mut resumed, third)?;

    let snapshot = resumed.weights();
    let sent = std::thread::spawn(move || snapshot.to_fp16_safetensors(0)).join();
    let sent = sent.map_err(|_| failed("the weights cannot be read from another thread"))?;
    let read = |file: &[u8]| Weights::from_safetensors(file).map_err(unusable);
    Ok(download(&(read(&sent)?.parameters() - read(&start.to_fp16_safetensors(0))?.parameters())))
}
