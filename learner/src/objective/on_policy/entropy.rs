//! The entropy bonus, which keeps a policy exploring.

use tch::Tensor;

/// The mean entropy in nats of the softmax of each row of `logits`, which is `[groups, moves]`.
pub fn mean(logits: &Tensor) -> Tensor {
    let logs = logits.log_softmax(-1, None);
    -(logs.exp() * logs).sum(None) / logits.size()[0] as f64
}
