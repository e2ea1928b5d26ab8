//! Group relative policy optimisation, with a KL penalty against the frozen reference.

use outply_model::PADDING_LOGIT;
use outply_reward::{Scale, weighted_advantages};
use outply_run::config::Kl;
use tch::Tensor;

use super::clip::{Clip, MAX_LOG_RATIO, ratio};
use super::{OnPolicy, Samples};
use crate::Config;
use crate::objective::Loss;

#[derive(Clone, Copy)]
pub struct Grpo {
    temperature: f64,
    scale: Scale,
    clip: Clip,
    beta: f64,
    kl: Kl,
    /// The weight of the ranking term, which the paper lacks.
    ranking: f64,
    /// The temperature of the ranking term's target, in centipawns.
    ranking_cp: f64,
}

impl OnPolicy for Grpo {
    /// A move's advantage is its reward minus the group's mean reward, which is weighted by the importance
    /// weights. With `grpo.scale = "std"`, it is also divided by the group's standard deviation.
    fn advantages(&self, rewards: &[f32], weights: &[f32]) -> Vec<f32> {
        weighted_advantages(rewards, weights, self.scale)
    }

    fn loss(&self, policy: &Tensor, reference: &Tensor, samples: &Samples) -> Loss {
        let [policy, reference] =
            [policy, reference].map(|logits| (logits / self.temperature).log_softmax(-1, None));
        let drawn = policy.gather(1, &samples.columns, false); // [groups, samples]
        let ratio = ratio(&drawn, samples);
        let Loss { mut value, mut metrics } = self.clip.loss(&ratio, &samples.advantages, samples);

        let gap = || reference.gather(1, &samples.columns, false) - &drawn;
        let kl = match self.kl {
            Kl::K3 => samples.mean(&k3(&gap())),
            Kl::K3Corrected => samples.mean(&(&ratio * k3(&gap()))),
            Kl::Exact => {
                (policy.exp() * (&policy - &reference)).sum(None) / policy.size()[0] as f64
            }
        };

        metrics.push(("kl", kl.detach()));
        value += self.beta * kl;
        if self.ranking > 0.0 {
            let ranking = self.ranking_loss(&drawn, samples);
            metrics.push(("ranking_loss", ranking.detach()));
            value += self.ranking * ranking;
        }
        Loss { value, metrics }
    }
}

impl Grpo {
    pub fn new(config: &Config) -> Self {
        let outply_run::config::Grpo { scale, beta, kl, ranking, ranking_cp, .. } = config.grpo;
        let clip = Clip::new(config);
        Self { temperature: config.play.temperature, scale, clip, beta, kl, ranking, ranking_cp }
    }

    /// The cross-entropy from softmax(score / `ranking_cp`) to the policy, among a group's different moves.
    ///
    /// The policy gradient of a move is proportional to its probability, so it barely lifts a good move that
    /// the policy thinks unlikely. This term lifts such a move most.
    fn ranking_loss(self, drawn: &Tensor, samples: &Samples) -> Tensor {
        let once_each = |logits: &Tensor| logits.masked_fill(&samples.is_repeat, PADDING_LOGIT);
        let target = once_each(&(&samples.cp / self.ranking_cp)).softmax(-1, None);
        -(target * once_each(drawn).log_softmax(-1, None)).sum(None) / drawn.size()[0] as f64
    }
}

/// `exp(d) − d − 1` for `d = log reference − log policy`, which is never negative.
///
/// Past the cap it goes on as a straight line of the same slope, so it neither overflows nor stops
/// pulling the policy back.
fn k3(d: &Tensor) -> Tensor {
    let bounded = d.clamp_max(MAX_LOG_RATIO);
    let beyond = (d - MAX_LOG_RATIO).relu();
    bounded.expm1() - bounded + beyond * MAX_LOG_RATIO.exp_m1()
}

#[cfg(test)]
mod tests;
