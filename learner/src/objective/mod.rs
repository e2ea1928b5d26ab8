//! The losses, one to a file. They take tensors and return tensors: no queues, files or clocks.

pub mod grpo;
pub mod warm_start;

use tch::Tensor;

/// A loss to descend, and figures that describe the batch.
pub struct Loss {
    pub value: Tensor,
    /// Scalars, named as in `metrics.jsonl`.
    pub figures: Vec<(&'static str, Tensor)>,
}
