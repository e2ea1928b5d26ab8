//! Groups of sampled moves, as they are stored and as the tensors that a loss reads.

use tch::Tensor;

use crate::objective::{NetworkInput, Outputs};

/// A group, as the loss needs it. The replay buffer holds many, so it is kept small.
#[derive(Clone)]
pub struct GroupExample {
    /// The moves that π and π_ref are normalised over: all that the sampler chose among, or, in a group of
    /// distinct moves, only those.
    pub input: NetworkInput,
    pub samples: Box<[Sample]>,
}

/// One drawn move. [`Samples`] says what the fields mean.
#[derive(Clone, Copy)]
pub struct Sample {
    pub column: u16,
    pub cp: i16,
    pub behaviour: f32,
    pub weight: f32,
    pub reward: f32,
}

/// What the actors drew. Each tensor is `[groups, samples]`.
pub struct Samples {
    /// Each sampled move's index in its row of the logits.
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
    pub(super) fn new(
        groups: &[GroupExample],
        advantages_of: impl Fn(&GroupExample) -> Vec<f32>,
        outputs: &Outputs,
    ) -> Self {
        let size = groups.iter().map(|group| group.samples.len()).max().unwrap_or(0);
        let (mut all, mut advantages, mut is_repeat) = (Vec::new(), Vec::new(), Vec::new());
        for group @ GroupExample { samples, .. } in groups {
            let (first, filler) = (all.len(), Sample { weight: 0.0, ..samples[0] });
            all.extend(samples);
            all.resize(first + size, filler);
            advantages.extend(advantages_of(group));
            advantages.resize(first + size, 0.0);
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
            advantages: outputs.rows(groups.len(), &advantages),
            cp: numbers(|sample| sample.cp.into()),
            is_repeat: outputs.rows(groups.len(), &is_repeat),
        }
    }

    /// The mean over the groups of each one's weighted mean.
    pub fn mean(&self, values: &Tensor) -> Tensor {
        (values * &self.weights).sum(None) / self.weights.size()[0] as f64
    }
}
