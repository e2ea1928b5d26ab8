//! Fitting a scalar score to preferences, by the Bradley-Terry loss.

use outply_chess::formats::PreferencePair;
use tch::Tensor;

use super::{Loss, NetworkInput, Objective, Outputs};

#[derive(Clone, Copy)]
pub struct BradleyTerry;

/// The position after the chosen move, and after the rejected one.
pub struct Outcomes([NetworkInput; 2]);

impl Outcomes {
    pub fn new(pair: &PreferencePair) -> Self {
        Self([pair.chosen, pair.rejected].map(|played| NetworkInput::after(&pair.game, played)))
    }
}

impl Objective for BradleyTerry {
    type Example = Outcomes;

    fn inputs(example: &Outcomes) -> &[NetworkInput] {
        &example.0
    }

    fn loss(&self, outputs: &Outputs, examples: &[Outcomes]) -> Loss {
        loss(&outputs.trained.view([examples.len() as i64, 2]))
    }
}

/// `scores` is `[pairs, 2]`: the chosen move's, then the rejected one's. A tie is a miss.
fn loss(scores: &Tensor) -> Loss {
    let margin = scores.select(1, 0) - scores.select(1, 1);
    let value = -margin.log_sigmoid().mean(None);
    let accuracy = margin.gt(0.0).mean(value.kind());
    Loss { value, metrics: vec![("margin", margin.detach().mean(None)), ("accuracy", accuracy)] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_shift_changes_nothing_and_a_tie_is_a_miss() {
        let scores = Tensor::from_slice2(&[[3f64.ln(), 0.0], [2.0, 2.0]]);
        for shift in [0.0, -7.5, 1000.0] {
            let Loss { value, metrics } = loss(&(&scores + shift));
            let expected = -(0.75f64.ln() + 0.5f64.ln()) / 2.0;
            assert!((value.double_value(&[]) - expected).abs() < 1e-10);
            assert_eq!(metrics[1].1.double_value(&[]), 0.5);
        }
    }
}
