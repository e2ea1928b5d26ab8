//! A run's network and its progress. One train step changes them.

use std::ops::Range;

use outply_model::{Compute, Head, Layout, Weights, download};
use outply_run::Error;
use outply_run::store::{Manifest, Phase, Progress, Run};
use tch::Tensor;

use crate::Config;
use crate::objective::{Batch, Loss, Metrics, Outputs};
use crate::training::memory;
use crate::training::network::{BuiltIn, Encoded, Network, Rate, UsersClass};

pub struct State {
    pub step: u64,
    pub progress: Progress,
    pub layout: Layout,
    pub network: Box<dyn Network>,
    pass_size: usize,
}

impl State {
    fn of(network: Box<dyn Network>, layout: Layout) -> Self {
        Self {
            step: 0,
            progress: Progress::default(),
            layout,
            pass_size: network.pass_size(),
            network,
        }
    }

    /// The state at step 0, with these weights.
    pub fn new(config: &Config, weights: &Weights, compute: Compute) -> Self {
        Self::of(Box::new(BuiltIn::new(&config.optimizer, weights, compute)), weights.layout())
    }

    /// The state at step 0, with the weights of a model `file` or else random ones.
    ///
    /// A reward model may begin from a policy, whose head is then replaced. A policy cannot begin from a
    /// reward model.
    pub fn open(config: &mut Config, compute: Compute, file: Option<&[u8]>) -> Result<Self, Error> {
        if let Some(class) = config.class()? {
            return Ok(Self::of(
                Box::new(UsersClass::open(class, config, compute, file)?),
                config.layout(),
            ));
        }
        let stored =
            match (file.map(Weights::from_safetensors).transpose()?, config.layout().shape.head) {
                (Some(weights), Head::Value) => Some(weights.with_head(Head::Value, config.seed)),
                (weights, head) => weights.map(|weights| weights.expect(head)).transpose()?,
            };
        memory::check(stored.as_ref().map_or(config.layout(), Weights::layout), compute)?;
        let weights = stored.unwrap_or_else(|| Weights::random(config.layout(), config.seed));
        Ok(Self::new(config, &weights, compute))
    }

    /// The state as of a checkpoint.
    pub fn resume(
        config: &mut Config,
        compute: Compute,
        run: &Run,
        last: &Manifest,
    ) -> Result<Self, Error> {
        let within = |step| {
            move |error: Error| match error {
                Error::Class(_) => error,
                _ => Error::Failed(format!("{}: {error}", run.checkpoint(step).0.display())),
            }
        };
        let model = |step| run.checkpoint(step).model(&run.checkpoint(step).manifest()?);
        let state = Self::open(config, compute, Some(&model(last.step)?));
        let mut state = state.map_err(within(last.step))?;
        // After the reference the optimiser starts afresh, as in `freeze`.
        if last.phase != Phase::Reference {
            let moments = run.checkpoint(last.step).optimizer(last)?;
            state.network.restore_optimizer(&moments).map_err(within(last.step))?;
        }
        if let Some(step) = last.progress.reference {
            state.network.restore_reference(&model(step)?).map_err(within(step))?;
        }
        (state.step, state.progress) = (last.step, last.progress.clone());
        Ok(state)
    }

    /// The model file and the optimiser's file.
    pub fn files(&self) -> Result<[Vec<u8>; 2], Error> {
        Ok([self.network.model_file(self.step)?, self.network.optimizer_file()?])
    }

    /// Makes the present weights the reference. The next stage gets a fresh optimiser, since the old
    /// moments describe another loss.
    pub fn freeze(&mut self) -> Result<(), Error> {
        self.network.freeze()?;
        (self.progress.reference, self.progress.phase_began) = (Some(self.step), None);
        Ok(())
    }

    /// Cuts a batch's first `count` examples into the parts that are computed at once.
    fn passes(&self, count: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = self.pass_size;
        (0..count).step_by(size).map(move |first| first..count.min(first + size))
    }

    /// The reference's outputs, if the objective needs them.
    fn reference_outputs(
        &self,
        batch: &dyn Batch,
        inputs: &Encoded,
    ) -> Result<Option<Tensor>, Error> {
        if batch.needs_reference() { self.network.reference_logits(inputs) } else { Ok(None) }
    }

    /// The metrics of a batch's first `count` examples. Nothing changes.
    pub fn measure(&self, batch: &dyn Batch, count: usize) -> Result<Metrics, Error> {
        let mut means = Means::default();
        for examples in self.passes(count) {
            let inputs = self.encode(batch, examples.clone());
            let reference = self.reference_outputs(batch, &inputs)?;
            let outputs = Outputs::new(self.network.forward(&inputs)?, reference);
            let _ = means.add(examples.len() as f64 / count as f64, batch.loss(&outputs, examples));
        }
        Ok(means.read(None))
    }

    /// Encodes a batch's first pass. The host encodes each later one while the device computes the last.
    pub fn prefetch(&self, batch: &dyn Batch) -> Encoded {
        self.encode(batch, 0..batch.len().min(self.pass_size))
    }

    fn encode(&self, batch: &dyn Batch, part: Range<usize>) -> Encoded {
        self.network.encode(&batch.inputs(part))
    }

    /// [`Self::begin_step`] and [`Self::finish_step`], with nothing between them.
    pub fn train_step(&mut self, batch: &dyn Batch, rate: f64) -> Result<Option<Metrics>, Error> {
        let means = self.begin_step(batch, None)?;
        self.finish_step(means, Rate::constant(rate))
    }

    /// Has the device compute a batch's loss and gradient, and does not wait for it. `first_pass` is from
    /// [`Self::prefetch`].
    pub fn begin_step(
        &mut self,
        batch: &dyn Batch,
        mut first_pass: Option<Encoded>,
    ) -> Result<Means, Error> {
        let mut means = Means::default();
        for examples in self.passes(batch.len()) {
            let inputs = first_pass.take().unwrap_or_else(|| self.encode(batch, examples.clone()));
            let reference = self.reference_outputs(batch, &inputs)?;
            let share = examples.len() as f64 / batch.len() as f64;
            let loss =
                |trained| means.add(share, batch.loss(&Outputs::new(trained, reference), examples));
            self.network.add_gradient(&inputs, Box::new(loss))?;
        }
        Ok(means)
    }

    /// Moves the weights, and returns the step's metrics. This is the one place where a step waits for the
    /// device.
    ///
    /// If the loss or its gradient is not finite, nothing changes and there are no metrics.
    pub fn finish_step(&mut self, means: Means, rate: Rate) -> Result<Option<Metrics>, Error> {
        let mut finite = None;
        let accept = |norm| {
            let metrics = means.read(Some(("gradient_norm", norm)));
            let &(_, norm) =
                metrics.last().filter(|_| metrics.iter().all(|it| it.1.is_finite()))?;
            finite = Some([metrics, vec![("learning_rate", rate.now())]].concat());
            Some(norm)
        };
        self.network.step(rate, Box::new(accept))?;
        self.step += u64::from(finite.is_some());
        Ok(finite)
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
