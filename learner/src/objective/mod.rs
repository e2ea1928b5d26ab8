//! The losses, one to a file. They turn lessons into tensors: no queues, files or clocks.

pub mod dpo;
pub mod grpo;
pub mod imitation;
pub mod reward_model;
pub mod warm_start;

use std::ops::Range;

use outply_game::Game;
use outply_game::shakmaty::Move;
use outply_model::{Compute, Example, Inputs};
use tch::Tensor;
use tch::kind::Element;

/// Means over a batch, named as in `metrics.jsonl`.
pub type Figures = Vec<(&'static str, f64)>;

/// A loss to descend, and figures that describe the batch.
pub struct Loss {
    pub value: Tensor,
    /// Scalars, each a mean over the examples.
    pub figures: Vec<(&'static str, Tensor)>,
}

/// The networks' outputs for some examples, `[examples, moves]`, which is all that an objective sees of
/// them. So it does not know which backend computed them.
pub struct Outputs {
    pub trained: Tensor,
    /// The frozen reference's, if [`Objective::NEEDS_REFERENCE`].
    reference: Option<Tensor>,
}

impl Outputs {
    pub fn new(trained: Tensor, reference: Option<Tensor>) -> Self {
        Self { trained, reference }
    }

    pub fn reference(&self) -> &Tensor {
        self.reference.as_ref().expect("this objective asks for the reference")
    }

    /// Numbers as a tensor of `rows` rows, on the outputs' device.
    pub fn rows<T: Element>(&self, rows: usize, values: &[T]) -> Tensor {
        Tensor::from_slice(values).view([rows as i64, -1]).to_device(self.trained.device())
    }
}

/// Where a legal move stands among the logits of [`Example::legal`].
fn column(game: &Game, played: Move) -> i64 {
    game.legal_moves().iter().position(|&each| each == played).expect("the move is legal") as i64
}

/// A way of learning from one kind of example.
pub trait Objective: Copy + Send + 'static {
    /// What it learns from: a position, and what should be played there.
    type Lesson: Send;

    /// Whether its loss reads the frozen reference.
    const NEEDS_REFERENCE: bool = false;

    /// What the networks are shown of a lesson. Each example gets a row of the outputs.
    fn examples(lesson: &Self::Lesson) -> &[Example];

    /// The mean loss of some lessons.
    fn apply(&self, outputs: &Outputs, lessons: &[Self::Lesson]) -> Loss;
}

/// Lessons with their objective, which is all that the training loop knows of either.
pub trait Batch: Send {
    fn len(&self) -> usize;
    fn needs_reference(&self) -> bool;
    fn inputs(&self, lessons: Range<usize>, compute: Compute) -> Inputs;
    fn loss(&self, outputs: &Outputs, lessons: Range<usize>) -> Loss;
}

impl<O: Objective> Batch for (O, Vec<O::Lesson>) {
    fn len(&self) -> usize {
        self.1.len()
    }

    fn needs_reference(&self) -> bool {
        O::NEEDS_REFERENCE
    }

    fn inputs(&self, lessons: Range<usize>, compute: Compute) -> Inputs {
        Inputs::new(self.1[lessons].iter().flat_map(O::examples), compute)
    }

    fn loss(&self, outputs: &Outputs, lessons: Range<usize>) -> Loss {
        self.0.apply(outputs, &self.1[lessons])
    }
}
