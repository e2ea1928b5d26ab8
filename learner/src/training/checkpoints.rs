//! Saving checkpoints, and removing the old ones.

use std::sync::Arc;
use std::time::Instant;

use outply_run::Error;
use outply_run::store::{FORMAT, Fingerprint, Manifest, Phase, StoreError, Writer};

use crate::Config;
use crate::shared::actor_setup::ActorSetup;
use crate::shared::evaluation::Evaluations;
use crate::training::state::State;

/// With this many steps between checkpoints, one more is saved early, so that a run that begins or
/// resumes soon shows its strength.
const LONG_INTERVAL: u64 = 1000;

pub struct Checkpoints {
    config: Config,
    writer: Arc<Writer>,
    evaluations: Arc<Evaluations>,
    /// Knows the engine that scores the run.
    actors: Arc<ActorSetup>,
    /// The hash of the model that `--init` named.
    origin: Option<String>,
    last: Option<Manifest>,
    saved_at: Instant,
    /// The step that this learner began from.
    first_step: u64,
}

impl Checkpoints {
    pub fn new(
        config: &Config,
        writer: Arc<Writer>,
        evaluations: Arc<Evaluations>,
        actors: Arc<ActorSetup>,
        origin: Option<String>,
    ) -> Self {
        let (config, last) = (config.clone(), evaluations.newest_checkpoint());
        let first_step = last.as_ref().map_or(0, |last| last.step);
        Self {
            config,
            writer,
            evaluations,
            actors,
            origin,
            last,
            saved_at: Instant::now(),
            first_step,
        }
    }

    /// Steps are counted from the reference, once there is one.
    pub fn is_due(&self, state: &State) -> bool {
        let every = &self.config.checkpoint;
        let steps = state.step - state.progress.reference.unwrap_or(0);
        let first_look =
            state.progress.reference.map(|step| step.max(self.first_step) + every.every_steps / 10);
        let is_first_look = every.every_steps >= LONG_INTERVAL && first_look == Some(state.step);
        steps.is_multiple_of(every.every_steps)
            || is_first_look
            || self.saved_at.elapsed().as_secs_f64() >= 60.0 * every.every_minutes
    }

    /// Makes sure that the present step has a checkpoint, which is queued for evaluation.
    pub fn save(&mut self, state: &State, phase: Phase) -> Result<(), Error> {
        self.saved_at = Instant::now();
        let is_reference = state.progress.reference == Some(state.step);
        let phase = if is_reference { Phase::Reference } else { phase };
        let manifest = match self.last.as_ref().filter(|last| last.step == state.step) {
            None => self.write(state, phase)?,
            // These weights were saved before they became the reference. Only the manifest changes.
            Some(saved) if is_reference && saved.phase != phase => {
                let manifest =
                    Manifest { phase, progress: state.progress.clone(), ..saved.clone() };
                self.writer.amend(&manifest)?;
                manifest
            }
            Some(_) => return Ok(()),
        };
        outply_model::release_freed_memory();
        self.evaluations.add_checkpoint(manifest.clone());
        self.last = Some(manifest);
        Ok(self.remove_old()?)
    }

    fn write(&self, state: &State, phase: Phase) -> Result<Manifest, Error> {
        let [model, optimizer] = state.files()?;
        let parent = self.last.as_ref().map(|last| &last.model.sha256).or(self.origin.as_ref());
        let manifest = Manifest {
            format: FORMAT,
            step: state.step,
            phase,
            model: Fingerprint::of(&model),
            optimizer: Fingerprint::of(&optimizer),
            parent: parent.cloned(),
            parameters: state.network.parameter_count(),
            engine: self.actors.engine(),
            outply: env!("CARGO_PKG_VERSION").into(),
            progress: state.progress.clone(),
            settings: serde_json::to_value(&self.config).expect("settings are plain data"),
        };
        self.writer.save(&manifest, &model, &optimizer)?;
        Ok(manifest)
    }

    /// Keeps the newest `checkpoint.keep`, and any others that evaluation still needs.
    pub fn remove_old(&self) -> Result<(), StoreError> {
        let unneeded = self.evaluations.release_old_checkpoints(self.config.checkpoint.keep);
        unneeded.into_iter().try_for_each(|step| self.writer.remove(step))
    }
}
