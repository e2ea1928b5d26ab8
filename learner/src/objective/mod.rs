//! The losses, one to a file. They turn lessons into tensors: no queues, files or clocks.

pub mod dpo;
pub mod grpo;
pub mod imitation;
pub mod reward_model;
pub mod warm_start;

use std::ops::Range;

use outply_game::Game;
use outply_game::shakmaty::Move;
use outply_model::{Compute, Example, Inputs, Network, Policy};
use tch::Tensor;

/// Means over a batch, named as in `metrics.jsonl`.
pub type Figures = Vec<(&'static str, f64)>;

/// A loss to descend, and figures that describe the batch.
pub struct Loss {
    pub value: Tensor,
    /// Scalars, each a mean over the examples.
    pub figures: Vec<(&'static str, Tensor)>,
}

/// What an objective computes with.
pub struct Networks<'a> {
    pub trained: &'a Network,
    pub reference: Option<&'a Policy>,
    pub compute: Compute,
}

impl Networks<'_> {
    pub fn inputs<'e>(&self, examples: impl Iterator<Item = &'e Example>) -> Inputs {
        Inputs::new(examples, self.compute)
    }

    /// The frozen reference's logits.
    pub fn reference(&self, inputs: &Inputs) -> Tensor {
        self.reference.expect("this method begins by freezing a reference").forward(inputs)
    }

    /// Columns of the logits, `[examples, N]`.
    pub fn columns<const N: usize>(&self, rows: impl Iterator<Item = [i64; N]>) -> Tensor {
        let flat: Vec<i64> = rows.flatten().collect();
        Tensor::from_slice(&flat).view([-1, N as i64]).to_device(self.compute.device())
    }
}

/// Where a legal move stands among the logits of [`Example::legal`].
fn column(game: &Game, played: Move) -> i64 {
    game.legal_moves().iter().position(|&each| each == played).expect("the move is legal") as i64
}

/// A way of learning from one kind of example.
pub trait Objective: Copy + Send + 'static {
    /// An example, encoded for the network.
    type Lesson: Send;

    /// The mean loss of some lessons.
    fn apply(&self, networks: &Networks, lessons: &[Self::Lesson]) -> Loss;
}

/// Lessons with their objective, which is all that the training loop knows of either.
pub trait Batch: Send {
    fn len(&self) -> usize;
    fn loss(&self, networks: &Networks, examples: Range<usize>) -> Loss;
}

impl<O: Objective> Batch for (O, Vec<O::Lesson>) {
    fn len(&self) -> usize {
        self.1.len()
    }

    fn loss(&self, networks: &Networks, examples: Range<usize>) -> Loss {
        self.0.apply(networks, &self.1[examples])
    }
}
