//! The tensors of a run: the network, its optimiser and the reference. One train step changes them.

use std::ops::Range;

use outply_model::{
    Compute, Example, Inputs, Layout, ModelError, Policy, Trainable, Weights, download,
};
use outply_run::Error;
use outply_run::store::{Manifest, Phase, Progress, Run};
use tch::Tensor;

use crate::Config;
use crate::objective::{Batch, Loss, Metrics, Outputs};
use crate::training::optimizer::Optimizer;

/// Examples in one backward pass. A larger step sums the gradients of several, so its memory is the same.
const CPU_PASS: usize = 64;
const GPU_PASS: usize = 1024;
/// The same for a network that has vector kernels, whose activations are few.
const SMALL_NETWORK_PASS: usize = 4096;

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
            pass_size: match (weights.layout().has_kernels(), compute.has_gpu_paths()) {
                (true, _) => SMALL_NETWORK_PASS,
                (false, true) => GPU_PASS,
                (false, false) => CPU_PASS,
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
    ) -> Result<Self, Error> {
        let unusable = |step| {
            move |cause: ModelError| {
                Error::Failed(format!("{}: {cause}", run.checkpoint(step).0.display()))
            }
        };
        let weights = |step| {
            let files = run.checkpoint(step);
            Weights::from_safetensors(&files.model(&files.manifest()?)?).map_err(unusable(step))
        };
        let mut state = Self::new(config, &weights(last.step)?, compute);
        // After the reference the optimiser starts afresh, as in `freeze`.
        if last.phase != Phase::Reference {
            let moments = run.checkpoint(last.step).optimizer(last)?;
            state.restore_optimizer(&moments).map_err(unusable(last.step))?;
        }
        state.reference =
            last.progress.reference.map(weights).transpose()?.map(|frozen| frozen.on(compute));
        (state.step, state.progress) = (last.step, last.progress.clone());
        Ok(state)
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// A copy of the present weights, in the host's memory.
    pub fn weights(&self) -> Weights {
        self.network.snapshot()
    }

    /// The present weights' logits.
    pub fn logits_of(&self, examples: &[Example]) -> Vec<Vec<f32>> {
        self.network.logits_of(examples)
    }

    pub fn model_file(&self) -> Vec<u8> {
        self.weights().to_safetensors(self.step)
    }

    pub fn optimizer_file(&self) -> Vec<u8> {
        self.optimizer.to_safetensors()
    }

    pub fn restore_optimizer(&mut self, file: &[u8]) -> Result<(), ModelError> {
        self.optimizer.restore(file)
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

    /// The reference's outputs, if the objective needs them.
    fn reference_outputs(&self, batch: &dyn Batch, inputs: &Inputs) -> Option<Tensor> {
        let reference = self.reference.as_ref().filter(|_| batch.needs_reference());
        reference.map(|reference| reference.forward(inputs).logits)
    }

    /// The metrics of a batch's first `count` examples. Nothing changes.
    pub fn measure(&self, batch: &dyn Batch, count: usize) -> Metrics {
        let mut means = Means::default();
        for examples in self.passes(count) {
            let inputs = self.encode(batch, examples.clone());
            let reference = self.reference_outputs(batch, &inputs);
            let outputs = Outputs::new(self.network.forward(&inputs), reference);
            let _ = means.add(examples.len() as f64 / count as f64, batch.loss(&outputs, examples));
        }
        means.read(None)
    }

    /// Encodes a batch's first pass. The host encodes each later one while the device computes the last.
    pub fn prefetch(&self, batch: &dyn Batch) -> Inputs {
        self.encode(batch, 0..batch.len().min(self.pass_size))
    }

    fn encode(&self, batch: &dyn Batch, part: Range<usize>) -> Inputs {
        Inputs::new(&batch.inputs(part), self.layout, self.compute)
    }

    /// [`Self::begin_step`] and [`Self::finish_step`], with nothing between them.
    pub fn train_step(&mut self, batch: &dyn Batch, rate: f64) -> Option<Metrics> {
        let means = self.begin_step(batch, None);
        self.finish_step(means, rate)
    }

    /// Has the device compute a batch's loss and gradient, and does not wait for it. `first_pass` is from
    /// [`Self::prefetch`].
    pub fn begin_step(&mut self, batch: &dyn Batch, mut first_pass: Option<Inputs>) -> Means {
        let mut means = Means::default();
        for examples in self.passes(batch.len()) {
            let inputs = first_pass.take().unwrap_or_else(|| self.encode(batch, examples.clone()));
            let reference = self.reference_outputs(batch, &inputs);
            let share = examples.len() as f64 / batch.len() as f64;
            self.network.add_gradient(&inputs, |trained| {
                means.add(share, batch.loss(&Outputs::new(trained, reference), examples))
            });
        }
        means
    }

    /// Moves the weights, and returns the step's metrics. This is the one place where a step waits for the
    /// device.
    ///
    /// If the loss or its gradient is not finite, nothing changes and there are no metrics.
    pub fn finish_step(&mut self, means: Means, rate: f64) -> Option<Metrics> {
        let mut metrics = self.network.take_gradient(|parameters, gradient| {
            let metrics = means.read(Some(("gradient_norm", self.optimizer.norm(gradient))));
            let &(_, norm) =
                metrics.last().filter(|_| metrics.iter().all(|it| it.1.is_finite()))?;
            self.optimizer.step(parameters, gradient, norm, rate);
            Some(metrics)
        })?;
        self.step += 1;
        metrics.push(("learning_rate", rate));
        Some(metrics)
    }
}

/// The metrics of a batch's passes, which stay on the device until all are done.
#[derive(Default)]
pub struct Means {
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

    /// Fetches the means, and after them one `other` number, in a single wait.
    fn read(self, other: Option<(&'static str, Tensor)>) -> Metrics {
        let (name, other) = other.unzip();
        let means = Tensor::stack(&self.parts, 0).sum_dim_intlist(0, false, tch::Kind::Double);
        let all = Tensor::cat(&Vec::from_iter([means].into_iter().chain(other)), 0);
        self.names.into_iter().chain(name).zip(download(&all)).collect()
    }
}

#[cfg(test)]
mod tests;
