//! REINFORCE with a leave-one-out baseline (Ahmadian and others, 2024), and an exact KL penalty.

use tch::Tensor;

use super::{OnPolicy, Samples};
use crate::Config;
use crate::objective::Loss;

pub struct Rloo {
    temperature: f64,
    beta: f64,
}

impl Rloo {
    pub fn new(config: &Config) -> Self {
        Self { temperature: config.play.temperature, beta: config.grpo.beta }
    }
}

impl OnPolicy for Rloo {
    /// Each reward less the mean of the other samples' rewards.
    fn advantages(&self, rewards: &[f32], weights: &[f32]) -> Vec<f32> {
        let advantage = |own: usize| {
            let others = || (0..rewards.len()).filter(move |&at| at != own);
            let lead: f32 = others().map(|at| weights[at] * (rewards[own] - rewards[at])).sum();
            lead / others().map(|at| weights[at]).sum::<f32>().max(f32::MIN_POSITIVE)
        };
        (0..rewards.len()).map(advantage).collect()
    }

    fn loss(&self, policy: &Tensor, reference: &Tensor, samples: &Samples) -> Loss {
        let [policy, reference] =
            [policy, reference].map(|logits| (logits / self.temperature).log_softmax(-1, None));
        let drawn = policy.gather(1, &samples.columns, false); // [groups, samples]
        let kl = (policy.exp() * (&policy - reference)).sum(None) / policy.size()[0] as f64;
        let value = self.beta * &kl - samples.mean(&(drawn * &samples.advantages));
        Loss { value, metrics: vec![("kl", kl.detach())] }
    }

    fn ignores(&self) -> &'static [&'static str] {
        &["grpo.clip", "grpo.scale", "grpo.kl", "grpo.ranking", "grpo.ranking_cp"]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_samples_baseline_is_the_mean_of_the_others() {
        let rloo = Rloo { temperature: 1.0, beta: 0.0 };
        assert_eq!(rloo.advantages(&[3.0, 0.0, 0.0, 0.0], &[0.25; 4]), [3.0, -1.0, -1.0, -1.0]);
        assert_eq!(rloo.advantages(&[3.0], &[1.0]), [0.0]);
    }
}
