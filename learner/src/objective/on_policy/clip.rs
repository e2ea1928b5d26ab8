//! The policy gradient of groups that older weights drew: an importance ratio, which is clipped as in PPO.

use tch::Tensor;

use super::Samples;
use crate::Config;
use crate::objective::Loss;

/// Beyond this a log-ratio is not exponentiated: e^10 is already far past any useful correction.
pub const MAX_LOG_RATIO: f64 = 10.0;

/// How far below and above 1 the ratio may move and still earn advantage.
#[derive(Clone, Copy)]
pub struct Clip {
    pub low: f64,
    pub high: f64,
}

/// ρ = π / π_sampler, given the policy's log-probabilities of the `drawn` moves.
pub fn ratio(drawn: &Tensor, samples: &Samples) -> Tensor {
    (drawn - &samples.behaviour).clamp_max(MAX_LOG_RATIO).exp()
}

impl Clip {
    pub fn new(Config { grpo, .. }: &Config) -> Self {
        Self { low: grpo.clip, high: grpo.clip_high.unwrap_or(grpo.clip) }
    }

    /// −mean(min(ρA, clip(ρ) A)). With fresh weights ρ is 1, and the gradient is REINFORCE's.
    pub fn loss(self, ratio: &Tensor, advantages: &Tensor, samples: &Samples) -> Loss {
        let plain = ratio * advantages; // [groups, samples]
        let clipped = ratio.clamp(1.0 - self.low, 1.0 + self.high) * advantages;
        let metrics = vec![
            ("clip_share", samples.mean(&clipped.lt_tensor(&plain))),
            ("ratio_error", samples.mean(&(ratio.detach() - 1.0).abs())),
        ];
        Loss { value: -samples.mean(&plain.minimum(&clipped)), metrics }
    }
}
