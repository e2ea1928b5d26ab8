//! Fitting a scalar score to preferences, by the Bradley-Terry loss.

use outply_formats::Pair;
use outply_model::Example;
use tch::Tensor;

use super::{Loss, Objective, Outputs};

#[derive(Clone, Copy)]
pub struct BradleyTerry;

/// The position after the chosen move, and after the rejected one.
pub struct Outcomes([Example; 2]);

impl From<&Pair> for Outcomes {
    fn from(pair: &Pair) -> Self {
        Self([pair.chosen, pair.rejected].map(|played| Example::after(&pair.game, played)))
    }
}

impl Objective for BradleyTerry {
    type Lesson = Outcomes;

    fn examples(lesson: &Outcomes) -> &[Example] {
        &lesson.0
    }

    fn apply(&self, outputs: &Outputs, lessons: &[Outcomes]) -> Loss {
        loss(&outputs.trained.view([lessons.len() as i64, 2]))
    }
}

/// `scores` is `[pairs, 2]`: the chosen move's, then the rejected one's. A tie is a miss.
fn loss(scores: &Tensor) -> Loss {
    let margin = scores.select(1, 0) - scores.select(1, 1);
    let value = -margin.log_sigmoid().mean(None);
    let accuracy = margin.gt(0.0).mean(value.kind());
    Loss { value, figures: vec![("margin", margin.detach().mean(None)), ("accuracy", accuracy)] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_shift_changes_nothing_and_a_tie_is_a_miss() {
        let scores = Tensor::from_slice2(&[[3f64.ln(), 0.0], [2.0, 2.0]]);
        for shift in [0.0, -7.5, 1000.0] {
            let Loss { value, figures } = loss(&(&scores + shift));
            let expected = -(0.75f64.ln() + 0.5f64.ln()) / 2.0;
            assert!((value.double_value(&[]) - expected).abs() < 1e-10);
            assert_eq!(figures[1].1.double_value(&[]), 0.5);
        }
    }
}
