//! Everything that a checkpoint holds, live on the device.

use outply_model::{Compute, Layout, ModelError, Network, Policy, Weights};
use outply_store::{FORMAT, Fingerprint, Manifest, Phase, Progress, Run};
use tch::Tensor;

use crate::objective::{Batch, Figures, Loss, Networks};
use crate::optimizer::Optimizer;
use crate::referee::Referee;
use crate::{Config, LearnerError, Method};

/// Examples in one backward pass. A larger step sums the gradients of several, so its memory is the same.
const CPU_PASS: usize = 64;
const GPU_PASS: usize = 1024;

pub struct State {
    pub compute: Compute,
    pub step: u64,
    pub progress: Progress,
    /// The step and the model hash of the last checkpoint.
    pub saved: Option<(u64, String)>,
    method: Method,
    layout: Layout,
    parameters: Tensor,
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
        let parameters = weights.parameters().to_device(compute.device()).copy();
        Self {
            compute,
            step: 0,
            progress: Progress::default(),
            saved: None,
            method: config.method,
            layout: weights.layout(),
            optimizer: Optimizer::new(&config.optimizer, weights.layout(), &parameters),
            parameters,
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
        Weights::new(self.layout, &self.parameters).to_safetensors(self.step)
    }

    /// Makes the present weights the reference. GRPO starts with a fresh optimiser, since the warm
    /// start's moments describe another loss.
    pub fn freeze(&mut self, config: &Config) {
        self.reference = Some(Weights::new(self.layout, &self.parameters).on(self.compute));
        self.optimizer = Optimizer::new(&config.optimizer, self.layout, &self.parameters);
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
            parameters: self.parameters.numel() as u64,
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

    /// The mean figures of some of a batch's examples, with the gradient of its loss added to `weights`
    /// if those are tracked.
    fn passes(&self, weights: &Tensor, batch: &dyn Batch, count: usize) -> Figures {
        let pass = if self.compute.is_cuda() { GPU_PASS } else { CPU_PASS };
        let (mut names, mut sums) = (Vec::new(), Vec::new());
        for first in (0..count).step_by(pass) {
            let examples = first..count.min(first + pass);
            let share = examples.len() as f64 / count as f64;
            let networks = Networks {
                trained: &Network::with_layout(self.layout, weights, self.compute),
                reference: self.reference.as_ref(),
                compute: self.compute,
            };
            let Loss { value, mut figures } = batch.loss(&networks, examples);
            if weights.requires_grad() {
                (&value * share).backward();
            }
            figures.push(("loss", value.detach()));
            let values: Vec<Tensor>;
            (names, values) = figures.into_iter().unzip();
            sums.push(Tensor::stack(&values, 0) * share);
        }
        let means = Tensor::stack(&sums, 0).sum_dim_intlist(0, false, tch::Kind::Double);
        let means = Vec::<f64>::try_from(means).expect("the figures are one row of numbers");
        names.into_iter().zip(means).collect()
    }

    /// The figures of a batch's first `count` examples. Nothing changes.
    pub fn measure(&self, batch: &dyn Batch, count: usize) -> Figures {
        self.passes(&self.parameters, batch, count)
    }

    /// Takes one step, and returns the figures of its loss.
    ///
    /// If the loss or its gradient is not finite, nothing changes and there are no figures.
    pub fn descend(&mut self, batch: &dyn Batch, rate: f64) -> Option<Figures> {
        let tracked = self.parameters.detach().set_requires_grad(true);
        let mut figures = self.passes(&tracked, batch, batch.len());
        if !figures.iter().all(|(_, mean)| mean.is_finite()) {
            return None;
        }
        let norm = self.optimizer.step(&mut self.parameters, &tracked.grad(), rate)?;
        self.step += 1;
        figures.extend([("gradient_norm", norm), ("learning_rate", rate)]);
        Some(figures)
    }
}

#[cfg(test)]
mod tests;
