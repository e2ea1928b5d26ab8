//! Everything that a checkpoint holds, live on the device.

use std::ops::Range;

use outply_model::{Compute, Inputs, Layout, ModelError, Policy, Trainable, Weights};
use outply_store::{FORMAT, Fingerprint, Manifest, Phase, Progress, Run};
use tch::Tensor;

use crate::objective::{Batch, Figures, Loss, Outputs};
use crate::optimizer::Optimizer;
use crate::referee::Referee;
use crate::{Config, LearnerError, Method};

/// Examples in one backward pass. A larger step sums the gradients of several, so its memory is the same.
const CPU_PASS: usize = 64;
const GPU_PASS: usize = 1024;
const KERNEL_PASS: usize = 4096;

pub struct State {
    pub compute: Compute,
    pub step: u64,
    pub progress: Progress,
    /// The step and the model hash of the last checkpoint.
    pub saved: Option<(u64, String)>,
    method: Method,
    layout: Layout,
    network: Trainable,
    optimizer: Optimizer,
    /// Frozen once the warm start ends.
    reference: Option<Policy>,
    /// The hash of the model that `--init` named.
    origin: Option<String>,
}

impl State {
    /// The state at step 0. `origin` is the hash of the file that `weights` came from.
    pub fn new(
        config: &Config,
        weights: &Weights,
        compute: Compute,
        origin: Option<String>,
    ) -> Self {
        Self {
            compute,
            step: 0,
            progress: Progress::default(),
            saved: None,
            method: config.method,
            layout: weights.layout(),
            optimizer: Optimizer::new(&config.optimizer, weights.layout(), compute),
            network: Trainable::new(weights, compute),
            reference: None,
            origin,
        }
    }

    /// The state as of a checkpoint.
    pub fn resume(
        config: &Config,
        compute: Compute,
        run: &Run,
        last: &Manifest,
    ) -> Result<Self, LearnerError> {
        let unusable = |step| {
            move |cause: ModelError| LearnerError::Model { path: run.checkpoint(step).0, cause }
        };
        let weights = |step| {
            let files = run.checkpoint(step);
            Weights::from_safetensors(&files.model(&files.manifest()?)?).map_err(unusable(step))
        };
        let mut state = Self::new(config, &weights(last.step)?, compute, None);
        let moments = run.checkpoint(last.step).optimizer(last)?;
        state.optimizer.restore(&moments).map_err(unusable(last.step))?;
        state.reference =
            last.progress.reference.map(weights).transpose()?.map(|frozen| frozen.on(compute));
        (state.step, state.progress) = (last.step, last.progress.clone());
        state.saved = Some((last.step, last.model.sha256.clone()));
        Ok(state)
    }

    pub fn phase(&self) -> Phase {
        self.method.phase(self.reference.is_some())
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn is_saved(&self) -> bool {
        self.saved.as_ref().is_some_and(|(step, _)| *step == self.step)
    }

    pub fn model_file(&self) -> Vec<u8> {
        self.network.weights().to_safetensors(self.step)
    }

    /// Makes the present weights the reference. GRPO starts with a fresh optimiser, since the warm
    /// start's moments describe another loss.
    pub fn freeze(&mut self, config: &Config) {
        self.reference = Some(self.network.weights().on(self.compute));
        self.optimizer = Optimizer::new(&config.optimizer, self.layout, self.compute);
        (self.progress.reference, self.progress.phase_began) = (Some(self.step), None);
    }

    pub fn save(
        &mut self,
        config: &Config,
        engine: Option<String>,
        referee: &Referee,
    ) -> Result<(), LearnerError> {
        let (model, optimizer) = (self.model_file(), self.optimizer.to_safetensors());
        let is_reference = self.progress.reference == Some(self.step);
        let manifest = Manifest {
            format: FORMAT,
            step: self.step,
            phase: if is_reference { Phase::Reference } else { self.phase() },
            model: Fingerprint::of(&model),
            optimizer: Fingerprint::of(&optimizer),
            parent: self.saved.clone().map(|(_, sha256)| sha256).or(self.origin.clone()),
            parameters: self.layout.parameter_count(),
            engine,
            outply: env!("CARGO_PKG_VERSION").into(),
            progress: self.progress.clone(),
            settings: serde_json::to_value(config).expect("settings are plain data"),
        };
        let saved = (self.step, manifest.model.sha256.clone());
        referee.add(manifest, &model, &optimizer)?;
        self.saved = Some(saved);
        Ok(())
    }

    /// Cuts a batch's first `count` lessons into the parts that are computed at once.
    fn passes(&self, count: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = match self.compute {
            compute if compute.uses_kernels(self.layout) => KERNEL_PASS,
            compute if compute.is_cuda() => GPU_PASS,
            _ => CPU_PASS,
        };
        (0..count).step_by(size).map(move |first| first..count.min(first + size))
    }

    /// The inputs of some lessons, and the reference's outputs if the objective needs them.
    fn prepare(&self, batch: &dyn Batch, lessons: Range<usize>) -> (Inputs, Option<Tensor>) {
        let inputs = batch.inputs(lessons, self.compute);
        let reference = self.reference.as_ref().filter(|_| batch.needs_reference());
        let outputs = reference.map(|reference| reference.forward(&inputs));
        (inputs, outputs)
    }

    /// The figures of a batch's first `count` examples. Nothing changes.
    pub fn measure(&self, batch: &dyn Batch, count: usize) -> Figures {
        let mut means = Means::default();
        for lessons in self.passes(count) {
            let (inputs, reference) = self.prepare(batch, lessons.clone());
            let outputs = Outputs::new(self.network.forward(&inputs), reference);
            let _ = means.add(lessons.len() as f64 / count as f64, batch.loss(&outputs, lessons));
        }
        means.read()
    }

    /// Takes one step, and returns the figures of its loss.
    ///
    /// If the loss or its gradient is not finite, nothing changes and there are no figures.
    pub fn descend(&mut self, batch: &dyn Batch, rate: f64) -> Option<Figures> {
        let mut means = Means::default();
        for lessons in self.passes(batch.len()) {
            let (inputs, reference) = self.prepare(batch, lessons.clone());
            let share = lessons.len() as f64 / batch.len() as f64;
            self.network.add_gradient(&inputs, |trained| {
                means.add(share, batch.loss(&Outputs::new(trained, reference), lessons))
            });
        }
        let mut figures = means.read();
        let is_finite = figures.iter().all(|(_, mean)| mean.is_finite());
        let norm = self.network.take_gradient(|parameters, gradient| {
            is_finite.then(|| self.optimizer.step(parameters, gradient, rate)).flatten()
        })?;
        self.step += 1;
        figures.extend([("gradient_norm", norm), ("learning_rate", rate)]);
        Some(figures)
    }
}

/// The figures of a batch's passes, which stay on the device until all are done.
#[derive(Default)]
struct Means {
    names: Vec<&'static str>,
    parts: Vec<Tensor>,
}

impl Means {
    /// Counts a pass over a `share` of the batch, and returns its part of the batch's loss.
    fn add(&mut self, share: f64, Loss { value, mut figures }: Loss) -> Tensor {
        figures.push(("loss", value.detach()));
        let values: Vec<Tensor>;
        (self.names, values) = figures.into_iter().unzip();
        self.parts.push(Tensor::stack(&values, 0) * share);
        value * share
    }

    fn read(self) -> Figures {
        let means = Tensor::stack(&self.parts, 0).sum_dim_intlist(0, false, tch::Kind::Double);
        let means = Vec::<f64>::try_from(means).expect("the figures are one row of numbers");
        self.names.into_iter().zip(means).collect()
    }
}

#[cfg(test)]
mod tests;
