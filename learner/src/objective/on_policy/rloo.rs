//! REINFORCE with a leave-one-out baseline (Ahmadian and others, 2024), whose KL penalty is part of the reward.

use tch::Tensor;

use super::clip::{Clip, ratio};
use super::{OnPolicy, Samples};
use crate::Config;
use crate::objective::Loss;

pub struct Rloo {
    temperature: f64,
    beta: f64,
    clip: Clip,
}

impl Rloo {
    pub fn new(config: &Config) -> Self {
        Self {
            temperature: config.play.temperature,
            beta: config.grpo.beta,
            clip: Clip::new(config),
        }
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
        // Each reward loses β log(π_sampler / π_ref). The baseline is linear, so that has a baseline of its own.
        let penalty = &samples.behaviour - reference.gather(1, &samples.columns, false);
        let mean = (&penalty * &samples.weights).sum_dim_intlist(1, true, None);
        let over_the_others = (penalty - mean) / (1.0f64 - &samples.weights).clamp_min(1e-3);
        let advantages = &samples.advantages - self.beta * over_the_others;

        let mut loss = self.clip.loss(&ratio(&drawn, samples), &advantages, samples);
        let kl = (policy.exp() * (&policy - reference)).sum(None) / policy.size()[0] as f64;
        loss.metrics.push(("kl", kl.detach()));
        loss
    }

    fn ignores(&self) -> &'static [&'static str] {
        &["grpo.scale", "grpo.kl", "grpo.ranking", "grpo.ranking_cp"]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_samples_baseline_is_the_mean_of_the_others() {
        let rloo = Rloo::new(&Config::default());
        assert_eq!(rloo.advantages(&[3.0, 0.0, 0.0, 0.0], &[0.25; 4]), [3.0, -1.0, -1.0, -1.0]);
        assert_eq!(rloo.advantages(&[3.0], &[1.0]), [0.0]);
    }
}
