//! Group relative policy optimisation, with a KL penalty against the frozen reference.

use outply_model::{Example, PADDING_LOGIT};
use serde::{Deserialize, Serialize};
use tch::Tensor;

use super::{Loss, Objective, Outputs};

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
    /// KL(policy ‖ reference), summed over all the moves of [`GroupExample::example`].
    Exact,
}

#[derive(Clone, Copy)]
pub struct Grpo {
    pub temperature: f64,
    pub clip: f64,
    pub beta: f64,
    pub kl: Kl,
    /// The weight of the ranking term, which plain GRPO lacks.
    pub ranking: f64,
    /// The ranking term wants a move that is this much worse than another to be e times less likely.
    pub ranking_cp: f64,
}

/// A group, as the loss needs it. The replay buffer holds many, so it is kept small.
#[derive(Clone)]
pub struct GroupExample {
    /// The moves that π and π_ref are normalised over: all that the sampler chose among, or, in a group of
    /// distinct moves, only those.
    pub example: Example,
    pub samples: Box<[Sample]>,
}

/// One drawn move. [`Samples`] says what the fields mean.
#[derive(Clone, Copy)]
pub struct Sample {
    pub column: u16,
    pub cp: i16,
    pub behaviour: f32,
    pub weight: f32,
    pub advantage: f32,
}

/// What the actors drew. Each tensor is `[groups, samples]`.
pub struct Samples {
    /// The column of the logits that each sample is.
    pub columns: Tensor,
    /// Log-probabilities under the policy that drew them.
    pub behaviour: Tensor,
    /// Importance weights. Each row sums to 1.
    pub weights: Tensor,
    pub advantages: Tensor,
    /// The scores that the rewards came from.
    pub cp: Tensor,
    /// True where an earlier sample of the group is the same move.
    pub is_repeat: Tensor,
}

impl Samples {
    /// A position with few legal moves has fewer distinct samples. Its row is filled up with repeats of
    /// its first sample that weigh nothing.
    fn of(groups: &[GroupExample], outputs: &Outputs) -> Self {
        let size = groups.iter().map(|group| group.samples.len()).max().unwrap_or(0);
        let (mut all, mut is_repeat) = (Vec::new(), Vec::new());
        for GroupExample { samples, .. } in groups {
            let (first, filler) = (all.len(), Sample { weight: 0.0, ..samples[0] });
            all.extend(samples);
            all.resize(first + size, filler);
            let row = &all[first..];
            let was_drawn = |at: usize| row[..at].iter().any(|each| each.column == row[at].column);
            is_repeat.extend((0..size).map(was_drawn));
        }
        let numbers = |of: fn(&Sample) -> f32| {
            outputs.rows(groups.len(), &all.iter().map(of).collect::<Vec<_>>())
        };
        let columns: Vec<i64> = all.iter().map(|sample| sample.column.into()).collect();
        Self {
            columns: outputs.rows(groups.len(), &columns),
            behaviour: numbers(|sample| sample.behaviour),
            weights: numbers(|sample| sample.weight),
            advantages: numbers(|sample| sample.advantage),
            cp: numbers(|sample| sample.cp.into()),
            is_repeat: outputs.rows(groups.len(), &is_repeat),
        }
    }

    /// The mean over the groups of each one's weighted mean.
    fn mean(&self, values: &Tensor) -> Tensor {
        (values * &self.weights).sum(None) / self.weights.size()[0] as f64
    }
}

impl Objective for Grpo {
    type Lesson = GroupExample;

    const NEEDS_REFERENCE: bool = true;

    fn examples(lesson: &GroupExample) -> &[Example] {
        std::slice::from_ref(&lesson.example)
    }

    fn apply(&self, outputs: &Outputs, lessons: &[GroupExample]) -> Loss {
        self.loss(&outputs.trained, outputs.reference(), &Samples::of(lessons, outputs))
    }
}

impl Grpo {
    pub fn of(config: &crate::Config) -> Self {
        let crate::config::Grpo { clip, beta, kl, ranking, ranking_cp, .. } = config.grpo;
        Self { temperature: config.play.temperature, clip, beta, kl, ranking, ranking_cp }
    }

    /// `policy` and `reference` are logits, `[groups, moves]`.
    pub fn loss(self, policy: &Tensor, reference: &Tensor, samples: &Samples) -> Loss {
        let [policy, reference] =
            [policy, reference].map(|logits| (logits / self.temperature).log_softmax(-1, None));
        let drawn = policy.gather(1, &samples.columns, false); // [groups, samples]
        let ratio = (&drawn - &samples.behaviour).clamp_max(MAX_LOG_RATIO).exp();
        let plain = &ratio * &samples.advantages;
        let clipped = ratio.clamp(1.0 - self.clip, 1.0 + self.clip) * &samples.advantages;

        let gap = || reference.gather(1, &samples.columns, false) - &drawn;
        let kl = match self.kl {
            Kl::K3 => samples.mean(&k3(&gap())),
            Kl::K3Corrected => samples.mean(&(&ratio * k3(&gap()))),
            Kl::Exact => {
                (policy.exp() * (&policy - &reference)).sum(None) / policy.size()[0] as f64
            }
        };

        let mut figures = vec![
            ("kl", kl.detach()),
            ("clip_share", samples.mean(&clipped.lt_tensor(&plain))),
            ("ratio_error", samples.mean(&(ratio.detach() - 1.0).abs())),
        ];
        let mut value = self.beta * kl - samples.mean(&plain.minimum(&clipped));
        if self.ranking > 0.0 {
            let ranking = self.ranking_loss(&drawn, samples);
            figures.push(("ranking_loss", ranking.detach()));
            value += self.ranking * ranking;
        }
        Loss { value, figures }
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
