//! Train steps on made-up groups, with which `outply doctor` tries a device and `outply bench` times it.

use std::time::Instant;

use outply_model::{Compute, Weights, download};
use outply_run::Error;

use crate::Config;
use crate::training::network::Rate;
use crate::training::random_groups::random_batches;
use crate::training::state::State;

const RATE: f64 = 1e-3;
/// Different batches, so that their shapes vary as real ones do, and no cache holds them all.
const BATCHES: usize = 16;
/// The rewards here are random, so the learning rate is tiny to keep the weights finite.
const TIMING_RATE: f64 = 1e-6;

/// Takes two steps, saves, resumes from the files, takes a third, and publishes from another thread.
/// Returns how each parameter has changed, as an actor would see it.
pub fn trial_run(config: &Config, compute: Compute) -> Result<Vec<f32>, Error> {
    let failed = |what: &str| Error::Failed(what.into());
    let unusable = |cause| Error::Failed(format!("its own file does not load: {cause}"));
    let step = |state: &mut State, batch| {
        let means = state.begin_step(batch, Some(state.prefetch(batch)))?;
        state
            .finish_step(means, Rate::constant(RATE))?
            .ok_or_else(|| failed("a step's loss is not finite"))
    };
    let (start, [first, second, third]) =
        (Weights::random(config.layout(), 0), &random_batches(config)?);
    let mut state = State::new(config, &start, compute);
    state.freeze()?;
    step(&mut state, first)?;
    step(&mut state, second)?;

    let files @ [model, optimizer] = &state.files()?;
    let saved = Weights::from_safetensors(model).map_err(unusable)?;
    let mut resumed = State::new(config, &saved, compute);
    resumed.freeze()?;
    resumed.step = state.step;
    resumed.network.restore_optimizer(optimizer)?;
    if resumed.files()? != *files {
        return Err(failed("a resumed learner differs from the saved one"));
    }
    step(&mut resumed, third)?;

    let snapshot = resumed.network.weights().expect("the network is built in");
    let sent = std::thread::spawn(move || snapshot.to_fp16_safetensors(0)).join();
    let sent = sent.map_err(|_| failed("the weights cannot be read from another thread"))?;
    let read = |file: &[u8]| Weights::from_safetensors(file).map_err(unusable);
    Ok(download(&(read(&sent)?.parameters() - read(&start.to_fp16_safetensors(0))?.parameters())))
}

/// The groups a second that the learner trains on when it never waits for one. Each step encodes its
/// positions anew, as a real one does.
pub fn time_steps(config: &Config, weights: &Weights, seconds: f64) -> Result<f64, Error> {
    let mut state =
        State::new(config, weights, Compute::select(config.device, config.model.precision)?);
    state.freeze()?;
    let batches = random_batches::<BATCHES>(config)?;
    batches.iter().take(4).for_each(|batch| drop(state.train_step(batch, TIMING_RATE)));
    let (began, mut steps, mut prefetched) = (Instant::now(), 0, None);
    while steps == 0 || began.elapsed().as_secs_f64() < seconds {
        let stuck = || Error::Failed("the loss is not finite, so no step can be timed".into());
        let means = state.begin_step(&batches[steps % BATCHES], prefetched)?;
        steps += 1;
        prefetched =
            state.network.is_asynchronous().then(|| state.prefetch(&batches[steps % BATCHES]));
        state.finish_step(means, Rate::constant(TIMING_RATE))?.ok_or_else(stuck)?;
    }
    Ok((steps * config.grpo.groups_per_step) as f64 / began.elapsed().as_secs_f64())
}
