//! Predicting each sampled move's score, which is not part of the paper's GRPO.
//!
//! Rewards and ranks only compare a group with itself, so they say nothing of what its moves have in common,
//! and little of how bad a bad move is. The scores say both, at no further cost in searches. The predictions
//! come from a second head, which shares every hidden layer with the policy and takes no part in play.

use outply_model::VALUE_UNIT_CP;
use tch::{Reduction, Tensor};

use super::Samples;

/// Beyond this a position is simply won or lost.
const MAX_CP: f64 = 1000.0;
/// An error of more units than this counts in proportion, and not by its square. Most such errors are
/// tactics that the network cannot see.
const HUBER_DELTA: f64 = 0.5;

/// The mean Huber loss of a sample. `values` is `[groups, moves]`, and each move of a group counts once.
pub fn loss(values: &Tensor, samples: &Samples) -> Tensor {
    let target = samples.cp.clamp(-MAX_CP, MAX_CP) / VALUE_UNIT_CP; // [groups, samples]
    let errors =
        values.gather(1, &samples.columns, false).huber_loss(&target, Reduction::None, HUBER_DELTA);
    let is_scored = samples.is_repeat.logical_not();
    // A group whose moves are all the same was not searched.
    let was_searched = is_scored.sum_dim_intlist(1, true, errors.kind()).gt(1.0);
    (errors * is_scored.logical_and(&was_searched)).mean(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loss_is_hubers_of_each_searched_move_once() {
        let zeros = Tensor::from_slice2(&[[0.0; 3]; 2]);
        let samples = Samples {
            columns: Tensor::from_slice2(&[[1i64, 0, 1], [0, 0, 0]]),
            behaviour: zeros.copy(),
            weights: zeros.copy(),
            advantages: zeros,
            cp: Tensor::from_slice2(&[[50.0, 10_000.0, 50.0], [0.0; 3]]),
            is_repeat: Tensor::from_slice2(&[[false, false, true], [false, true, true]]),
        };
        let values = Tensor::from_slice2(&[[1.0, 0.0], [7.0, 7.0]]).set_requires_grad(true);
        let found = loss(&values, &samples);
        found.backward();
        // The errors are −0.2 and 1 − 4, which cost 0.2² / 2 and 0.5 × (3 − 0.25), among six samples.
        assert!((found.double_value(&[]) - (0.02 + 1.375) / 6.0).abs() < 1e-12);
        let expected = Tensor::from_slice2(&[[-0.5, -0.2], [0.0, 0.0]]) / 6.0;
        assert!(values.grad().allclose(&expected, 0.0, 1e-12, false));
    }
}
