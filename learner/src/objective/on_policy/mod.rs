//! Objectives that learn from groups of the policy's own moves. `grpo.objective` names the one to use.
//!
//! A new one is a file here that implements [`OnPolicy`], and its line in [`OBJECTIVES`].

mod clip;
mod entropy;
mod grpo;
mod rloo;
mod samples;
mod value;

use std::sync::Arc;

use outply_run::Error;
use outply_run::config::Grpo;
use tch::Tensor;

pub use self::samples::{GroupExample, Sample, Samples};
use super::{Loss, NetworkInput, Objective, Outputs};
use crate::Config;

pub trait OnPolicy: Send + Sync {
    /// How much better each sample of a group is than its baseline. The samples' `weights` sum to 1.
    fn advantages(&self, rewards: &[f32], weights: &[f32]) -> Vec<f32>;

    /// `policy` and `reference` are logits, `[groups, moves]`.
    fn loss(&self, policy: &Tensor, reference: &Tensor, samples: &Samples) -> Loss;

    /// The settings that it does not read, which a user is then not allowed to choose.
    fn ignores(&self) -> &'static [&'static str] {
        &[]
    }
}

type Build = fn(&Config) -> Arc<dyn OnPolicy>;

/// The values of `grpo.objective`.
const OBJECTIVES: &[(&str, Build)] = &[
    ("grpo", |config| Arc::new(grpo::Grpo::new(config))),
    ("rloo", |config| Arc::new(rloo::Rloo::new(config))),
];

/// The objective that the settings name, the entropy bonus and the value term.
#[derive(Clone)]
pub struct GroupObjective {
    objective: Arc<dyn OnPolicy>,
    temperature: f64,
    /// The weights of those two.
    entropy: f64,
    value: f64,
}

impl GroupObjective {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let wanted = &config.grpo.objective;
        if let Some((_, build)) = OBJECTIVES.iter().find(|(name, _)| name == wanted) {
            let (temperature, Grpo { entropy, value, .. }) =
                (config.play.temperature, &config.grpo);
            return Ok(Self {
                objective: build(config),
                temperature,
                entropy: *entropy,
                value: *value,
            });
        }
        let names = OBJECTIVES.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        Err(Error::Input(format!("grpo.objective is {wanted:?}; it must be one of {names}")))
    }

    pub fn ignores(&self, key: &str) -> bool {
        self.objective.ignores().contains(&key)
    }

    pub fn advantages(&self, group: &GroupExample) -> Vec<f32> {
        let (rewards, weights): (Vec<_>, Vec<_>) =
            group.samples.iter().map(|sample| (sample.reward, sample.weight)).unzip();
        self.objective.advantages(&rewards, &weights)
    }
}

impl Objective for GroupObjective {
    type Example = GroupExample;

    const NEEDS_REFERENCE: bool = true;

    fn inputs(group: &GroupExample) -> &[NetworkInput] {
        std::slice::from_ref(&group.input)
    }

    fn loss(&self, outputs: &Outputs, groups: &[GroupExample]) -> Loss {
        let samples = Samples::new(groups, |group| self.advantages(group), outputs);
        let mut loss = self.objective.loss(&outputs.trained, outputs.reference(), &samples);
        if self.entropy > 0.0 {
            loss.value -= self.entropy * entropy::mean(&(&outputs.trained / self.temperature));
        }
        if let Some(values) = outputs.values.as_ref().filter(|_| self.value > 0.0) {
            let term = value::loss(values, &samples);
            loss.metrics.push(("value_loss", term.detach()));
            loss.value += self.value * term;
        }
        loss
    }
}
