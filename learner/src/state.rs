//! The tensors of a run: the network, its optimiser and the reference. One train step changes them.

use std::ops::Range;

use outply_model::{Compute, Inputs, Layout, ModelError, Policy, Trainable, Weights};
use outply_store::{Manifest, Phase, Progress, Run};
use tch::Tensor;

use crate::objective::{Batch, Loss, Metrics, Outputs};
use crate::optimizer::Optimizer;
use crate::{Config, LearnerError};

/// Examples in one backward pass. A larger step sums the gradients of several, so its memory is the same.
const CPU_PASS: usize = 64;
const GPU_PASS: usize = 1024;
const KERNEL_PASS: usize = 4096;

pub struct State {
    pub compute: Compute,
    pub step: u64,
    pub progress: Progress,
    layout: Layout,
    /// Examples in one backward pass.
    pass_size: usize,
    network: Trainable,
    optimizer: Optimizer,
    /// Frozen once the warm start ends.
    reference: Option<Policy>,
}

impl State {
    /// The state at step 0.
    pub fn new(config: &Config, weights: &Weights, compute: Compute) -> Self {
        Self {
            compute,
            step: 0,
            progress: Progress::default(),
            layout: weights.layout(),
            pass_size: match compute {
                _ if compute.uses_kernels(weights.layout()) => KERNEL_PASS,
                _ if compute.is_cuda() => GPU_PASS,
                _ => CPU_PASS,
            },
            optimizer: Optimizer::new(&config.optimizer, weights.layout(), compute),
            network: Trainable::new(weights, compute),
            reference: None,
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
        let mut state = Self::new(config, &weights(last.step)?, compute);
        // After the reference the optimiser starts afresh, as in `freeze`.
        if last.phase != Phase::Reference {
            let moments = run.checkpoint(last.step).optimizer(last)?;
            state.optimizer.restore(&moments).map_err(unusable(last.step))?;
        }
        state.reference =
            last.progress.reference.map(weights).transpose()?.map(|frozen| frozen.on(compute));
        (state.step, state.progress) = (last.step, last.progress.clone());
        Ok(state)
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn model_file(&self) -> Vec<u8> {
        self.network.weights().to_safetensors(self.step)
    }

    pub fn optimizer_file(&self) -> Vec<u8> {
        self.optimizer.to_safetensors()
    }

    /// Makes the present weights the reference. The next stage gets a fresh optimiser, since the old
    /// moments describe another loss.
    pub fn freeze(&mut self, config: &Config) {
        self.reference = Some(self.network.weights().on(self.compute));
        self.optimizer = Optimizer::new(&config.optimizer, self.layout, self.compute);
        (self.progress.reference, self.progress.phase_began) = (Some(self.step), None);
    }

    /// Cuts a batch's first `count` examples into the parts that are computed at once.
    fn passes(&self, count: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = self.pass_size;
        (0..count).step_by(size).map(move |first| first..count.min(first + size))
    }

    /// The inputs of some examples, and the reference's outputs if the objective needs them.
    fn prepare(&self, batch: &dyn Batch, examples: Range<usize>) -> (Inputs, Option<Tensor>) {
        let inputs = batch.inputs(examples, self.compute);
        let reference = self.reference.as_ref().filter(|_| batch.needs_reference());
        let outputs = reference.map(|reference| reference.forward(&inputs));
        (inputs, outputs)
    }

    /// The metrics of a batch's first `count` examples. Nothing changes.
    pub fn measure(&self, batch: &dyn Batch, count: usize) -> Metrics {
        let mut means = Means::default();
        for examples in self.passes(count) {
            let (inputs, reference) = self.prepare(batch, examples.clone());
            let outputs = Outputs::new(self.network.forward(&inputs), reference);
            let _ = means.add(examples.len() as f64 / count as f64, batch.loss(&outputs, examples));
        }
        means.read()
    }

    /// Takes one step, and returns the metrics of its loss.
    ///
    /// If the loss or its gradient is not finite, nothing changes and there are no metrics.
    pub fn train_step(&mut self, batch: &dyn Batch, rate: f64) -> Option<Metrics> {
        let mut means = Means::default();
        for examples in self.passes(batch.len()) {
            let (inputs, reference) = self.prepare(batch, examples.clone());
            let share = examples.len() as f64 / batch.len() as f64;
            self.network.add_gradient(&inputs, |trained| {
                means.add(share, batch.loss(&Outputs::new(trained, reference), examples))
            });
        }
        let mut metrics = means.read();
        let is_finite = metrics.iter().all(|(_, mean)| mean.is_finite());
        let norm = self.network.take_gradient(|parameters, gradient| {
            is_finite.then(|| self.optimizer.step(parameters, gradient, rate)).flatten()
        })?;
        self.step += 1;
        metrics.extend([("gradient_norm", norm), ("learning_rate", rate)]);
        Some(metrics)
    }
}

/// The metrics of a batch's passes, which stay on the device until all are done.
#[derive(Default)]
struct Means {
    names: Vec<&'static str>,
    parts: Vec<Tensor>,
}

impl Means {
    /// Counts a pass over a `share` of the batch, and returns its part of the batch's loss.
    fn add(&mut self, share: f64, Loss { value, mut metrics }: Loss) -> Tensor {
        metrics.push(("loss", value.detach()));
        let values: Vec<Tensor>;
        (self.names, values) = metrics.into_iter().unzip();
        self.parts.push(Tensor::stack(&values, 0) * share);
        value * share
    }

    fn read(self) -> Metrics {
        let means = Tensor::stack(&self.parts, 0).sum_dim_intlist(0, false, tch::Kind::Double);
        let means = Vec::<f64>::try_from(means).expect("the metrics are one row of numbers");
        self.names.into_iter().zip(means).collect()
    }
}

#[cfg(test)]
mod tests;
