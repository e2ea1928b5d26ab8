//! Group relative policy optimisation, with a KL penalty against the frozen reference.

use outply_model::Compute;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use super::{Loss, Networks, Objective};
use crate::lesson::GroupLesson;

/// Beyond this a log-ratio is not exponentiated: e^10 is already far past any useful correction.
const MAX_LOG_RATIO: f64 = 10.0;

/// How the distance from the reference is estimated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kl {
    /// `exp(d) − d − 1` at the sampled moves. Its gradient is that of KL(reference ‖ policy).
    K3,
    /// `ρ · k3` with ρ differentiated, which gives the gradient of KL(policy ‖ reference).
    K3Corrected,
    /// KL(policy ‖ reference), summed over all the moves that could have been drawn.
    Exact,
}

#[derive(Clone, Copy)]
pub struct Grpo {
    pub temperature: f64,
    pub clip: f64,
    pub beta: f64,
    pub kl: Kl,
}

/// What the actors drew. Each tensor is `[groups, samples]`.
pub struct Samples {
    /// The column of the logits that each sample is.
    pub columns: Tensor,
    /// Log-probabilities under the policy that drew them.
    pub behaviour: Tensor,
    pub advantages: Tensor,
}

impl Samples {
    fn of(lessons: &[GroupLesson], compute: Compute) -> Self {
        let (mut columns, mut behaviour, mut advantages) =
            (Vec::new(), Vec::new(), Vec::<f32>::new());
        for lesson in lessons {
            for sample in &lesson.group.samples {
                let column = lesson.example.moves().position(|index| index == sample.index);
                columns.push(column.expect("a checked sample is among its group's moves") as i64);
                behaviour.push(sample.log_probability);
            }
            advantages.extend(&lesson.advantages);
        }
        let rows = |flat: Tensor| flat.view([lessons.len() as i64, -1]).to_device(compute.device());
        Self {
            columns: rows(Tensor::from_slice(&columns)),
            behaviour: rows(Tensor::from_slice(&behaviour)),
            advantages: rows(Tensor::from_slice(&advantages)),
        }
    }
}

impl Objective for Grpo {
    type Lesson = GroupLesson;

    fn apply(&self, networks: &Networks, lessons: &[GroupLesson]) -> Loss {
        let inputs = networks.inputs(lessons.iter().map(|lesson| &lesson.example));
        let samples = Samples::of(lessons, networks.compute);
        self.loss(&networks.trained.forward(&inputs), &networks.reference(&inputs), &samples)
    }
}

impl Grpo {
    pub fn of(config: &crate::Config) -> Self {
        let crate::config::Grpo { clip, beta, kl, .. } = config.grpo;
        Self { temperature: config.play.temperature, clip, beta, kl }
    }

    /// `policy` and `reference` are logits, `[groups, moves]`, over the moves that the sampler kept.
    pub fn loss(self, policy: &Tensor, reference: &Tensor, samples: &Samples) -> Loss {
        let [policy, reference] =
            [policy, reference].map(|logits| (logits / self.temperature).log_softmax(-1, None));
        let drawn = policy.gather(1, &samples.columns, false); // [groups, samples]
        let ratio = (&drawn - &samples.behaviour).clamp_max(MAX_LOG_RATIO).exp();
        let plain = &ratio * &samples.advantages;
        let clipped = ratio.clamp(1.0 - self.clip, 1.0 + self.clip) * &samples.advantages;

        let gap = || reference.gather(1, &samples.columns, false) - &drawn;
        let kl = match self.kl {
            Kl::K3 => k3(&gap()),
            Kl::K3Corrected => &ratio * k3(&gap()),
            Kl::Exact => (policy.exp() * (&policy - &reference)).sum_dim_intlist(-1, false, None),
        }
        .mean(None);

        let figures = vec![
            ("kl", kl.detach()),
            ("clip_share", clipped.lt_tensor(&plain).mean(kl.kind())),
            ("ratio_error", (ratio.detach() - 1.0).abs().mean(None)),
        ];
        Loss { value: self.beta * kl - plain.minimum(&clipped).mean(None), figures }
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
