//! Everything that a checkpoint holds, live on the device.

use std::ops::Range;

use outply_model::{Architecture, Compute, ModelError, Network, Policy};
use outply_store::{FORMAT, Fingerprint, Manifest, Phase, Progress, Run};
use tch::Tensor;

use crate::objective::Loss;
use crate::optimizer::AdamW;
use crate::referee::Referee;
use crate::{Config, LearnerError};

/// Examples in one backward pass. A larger step sums the gradients of several, so its memory is the same.
const CPU_PASS: usize = 64;
const GPU_PASS: usize = 1024;

pub struct State {
    pub compute: Compute,
    pub step: u64,
    pub progress: Progress,
    /// The step and the model hash of the last checkpoint.
    pub saved: Option<(u64, String)>,
    pub architecture: Architecture,
    parameters: Tensor,
    optimizer: AdamW,
    /// Frozen once the warm start ends.
    reference: Option<Policy>,
    /// The hash of the model that `--init` named.
    origin: Option<String>,
}

impl State {
    /// The state at step 0. `origin` is the hash of the file that `policy` came from.
    pub fn new(config: &Config, policy: &Policy, origin: Option<String>) -> Self {
        let parameters = policy.parameters().copy();
        Self {
            compute: policy.compute(),
            step: 0,
            progress: Progress::default(),
            saved: None,
            architecture: policy.architecture(),
            optimizer: AdamW::new(&config.optimizer, &parameters),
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
        let policy = |step| {
            let files = run.checkpoint(step);
            Policy::from_safetensors(&files.model(&files.manifest()?)?, compute)
                .map_err(unusable(step))
        };
        let mut state = Self::new(config, &policy(last.step)?, None);
        let moments = run.checkpoint(last.step).optimizer(last)?;
        state.optimizer.restore(state.architecture, &moments).map_err(unusable(last.step))?;
        state.reference = last.progress.reference.map(policy).transpose()?;
        (state.step, state.progress) = (last.step, last.progress.clone());
        state.saved = Some((last.step, last.model.sha256.clone()));
        Ok(state)
    }

    pub fn phase(&self) -> Phase {
        if self.reference.is_some() { Phase::Grpo } else { Phase::WarmStart }
    }

    pub fn is_saved(&self) -> bool {
        self.saved.as_ref().is_some_and(|(step, _)| *step == self.step)
    }

    pub fn model_file(&self) -> Vec<u8> {
        Policy::new(self.architecture, &self.parameters, self.compute).to_safetensors(self.step)
    }

    /// Makes the present weights the reference. GRPO starts with a fresh optimiser, since the warm
    /// start's moments describe another loss.
    pub fn freeze(&mut self, config: &Config) {
        self.reference = Some(Policy::new(self.architecture, &self.parameters, self.compute));
        self.optimizer = AdamW::new(&config.optimizer, &self.parameters);
        (self.progress.reference, self.progress.phase_began) = (Some(self.step), None);
    }

    pub fn save(
        &mut self,
        config: &Config,
        engine: Option<String>,
        referee: &Referee,
    ) -> Result<(), LearnerError> {
        let (model, optimizer) =
            (self.model_file(), self.optimizer.to_safetensors(self.architecture));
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

    /// Takes one step on `count` examples, and returns the figures of its loss. `loss` is given the
    /// network, the reference if there is one, and which examples to use.
    ///
    /// If the loss or its gradient is not finite, nothing changes and there are no figures.
    pub fn descend(
        &mut self,
        count: usize,
        rate: f64,
        loss: impl Fn(&Network, Option<&Policy>, Range<usize>) -> Loss,
    ) -> Option<Vec<(&'static str, f64)>> {
        let tracked = self.parameters.detach().set_requires_grad(true);
        let pass = if self.compute.is_cuda() { GPU_PASS } else { CPU_PASS };
        let (mut names, mut sums) = (Vec::new(), Vec::new());
        for first in (0..count).step_by(pass) {
            let examples = first..count.min(first + pass);
            let share = examples.len() as f64 / count as f64;
            let network = Network::new(self.architecture, &tracked, self.compute);
            let Loss { value, mut figures } = loss(&network, self.reference.as_ref(), examples);
            (&value * share).backward();
            figures.push(("loss", value.detach()));
            let values: Vec<Tensor>;
            (names, values) = figures.into_iter().unzip();
            sums.push(Tensor::stack(&values, 0) * share);
        }
        let means = Tensor::stack(&sums, 0).sum_dim_intlist(0, false, tch::Kind::Double);
        let means = Vec::<f64>::try_from(means).expect("the figures are one row of numbers");
        if !means.iter().all(|mean| mean.is_finite()) {
            return None;
        }
        let norm = self.optimizer.step(&mut self.parameters, &tracked.grad(), rate)?;
        self.step += 1;
        Some(
            names
                .into_iter()
                .zip(means)
                .chain([("gradient_norm", norm), ("learning_rate", rate)])
                .collect(),
        )
    }
}
