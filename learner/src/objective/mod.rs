//! The losses, one to a file. They turn examples and logits into a scalar: no queues, files, clocks or threads.

pub mod dpo;
pub mod imitation;
pub mod on_policy;
pub mod reward_model;
pub mod warm_start;

use std::ops::Range;

use outply_chess::MoveIndex;
/// A position and its candidate moves, as a network is shown them.
pub use outply_model::Example as NetworkInput;
use outply_model::{PADDING_LOGIT, Predictions, upload};
use tch::Tensor;
use tch::kind::Element;

/// Means over a batch, named as in `metrics.jsonl`.
pub type Metrics = Vec<(&'static str, f64)>;

/// A loss to minimise, and metrics that describe the batch.
pub struct Loss {
    pub value: Tensor,
    /// Scalars, each a mean over the examples.
    pub metrics: Vec<(&'static str, Tensor)>,
}

/// The networks' outputs for some examples, `[examples, moves]`, which is all that an objective sees of
/// them. So it does not know which backend computed them.
pub struct Outputs {
    pub trained: Tensor,
    /// Its guess at each move's score, if it has a value head.
    pub values: Option<Tensor>,
    /// The frozen reference's, if [`Objective::NEEDS_REFERENCE`].
    reference: Option<Tensor>,
}

impl Outputs {
    pub fn new(trained: Predictions, reference: Option<Tensor>) -> Self {
        Self { trained: trained.logits, values: trained.values, reference }
    }

    pub fn reference(&self) -> &Tensor {
        self.reference.as_ref().expect("this objective asks for the reference")
    }

    /// Numbers as a tensor of `rows` rows, on the outputs' device.
    pub fn rows<T: Element>(&self, rows: usize, values: &[T]) -> Tensor {
        upload(values, self.trained.device()).view([rows as i64, -1])
    }
}

/// Where one of an input's moves stands among its logits.
pub fn column(input: &NetworkInput, played: MoveIndex) -> i64 {
    input.moves().position(|each| each == played).expect("the input has the move") as i64
}

/// How often a move drawn at random would be right, given the number of right ones in each row of `logits`.
fn chance(logits: &Tensor, right: &Tensor) -> Tensor {
    let moves = logits.gt(PADDING_LOGIT / 2.0).sum_dim_intlist(-1, false, logits.kind());
    (right / moves).mean(None)
}

/// A way of learning from one kind of example.
pub trait Objective: Clone {
    /// What it learns from, such as a position and the move that was played there.
    type Example;

    /// Whether its loss reads the frozen reference.
    const NEEDS_REFERENCE: bool = false;

    /// What the networks are shown of an example. Each input gets a row of the outputs.
    fn inputs(example: &Self::Example) -> &[NetworkInput];

    /// The mean loss of some examples.
    fn loss(&self, outputs: &Outputs, examples: &[Self::Example]) -> Loss;
}

/// Examples with their objective, which is all that the training loop knows of either.
pub trait Batch {
    fn len(&self) -> usize;
    fn needs_reference(&self) -> bool;
    fn inputs(&self, part: Range<usize>) -> Vec<NetworkInput>;
    fn loss(&self, outputs: &Outputs, part: Range<usize>) -> Loss;
}

impl<O: Objective, Examples: AsRef<[O::Example]>> Batch for (O, Examples) {
    fn len(&self) -> usize {
        self.1.as_ref().len()
    }

    fn needs_reference(&self) -> bool {
        O::NEEDS_REFERENCE
    }

    fn inputs(&self, part: Range<usize>) -> Vec<NetworkInput> {
        self.1.as_ref()[part].iter().flat_map(O::inputs).cloned().collect()
    }

    fn loss(&self, outputs: &Outputs, part: Range<usize>) -> Loss {
        self.0.loss(outputs, &self.1.as_ref()[part])
    }
}
