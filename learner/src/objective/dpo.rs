//! Direct preference optimisation against the frozen reference.

use outply_chess::formats::PreferencePair;
use tch::Tensor;

use super::{Loss, NetworkInput, Objective, Outputs, column};

#[derive(Clone, Copy)]
pub struct Dpo {
    pub beta: f64,
    /// Without this the margin can grow while both moves lose probability to a third.
    pub nll_weight: f64,
}

pub struct Preference {
    input: NetworkInput,
    /// Chosen, then rejected.
    columns: [i64; 2],
}

impl Preference {
    pub fn new(
        PreferencePair { game, chosen, rejected, .. }: &PreferencePair,
        legal_mask: bool,
    ) -> Self {
        let input = NetworkInput::of_policy(game, legal_mask);
        Self {
            columns: [chosen, rejected].map(|&played| column(&input, game.index(played))),
            input,
        }
    }
}

impl Objective for Dpo {
    type Example = Preference;

    const NEEDS_REFERENCE: bool = true;

    fn inputs(example: &Preference) -> &[NetworkInput] {
        std::slice::from_ref(&example.input)
    }

    fn loss(&self, outputs: &Outputs, examples: &[Preference]) -> Loss {
        let columns: Vec<i64> = examples.iter().flat_map(|example| example.columns).collect();
        let columns = outputs.rows(examples.len(), &columns);
        let pick = |logits: &Tensor| logits.log_softmax(-1, None).gather(1, &columns, false);
        self.of_log_probabilities(&pick(&outputs.trained), &pick(outputs.reference()))
    }
}

impl Dpo {
    /// Both arguments are log-probabilities, `[pairs, 2]`: the chosen move's, then the rejected one's.
    fn of_log_probabilities(self, policy: &Tensor, reference: &Tensor) -> Loss {
        let lead = |both: &Tensor| both.select(1, 0) - both.select(1, 1);
        let margin = lead(policy) - lead(reference);
        let nll = -policy.select(1, 0).mean(None);
        let value = -(self.beta * &margin).log_sigmoid().mean(None) + self.nll_weight * &nll;

        let metrics = vec![
            ("margin", margin.detach().mean(None)),
            ("accuracy", lead(policy).gt(0.0).mean(value.kind())),
            ("reference_accuracy", lead(reference).gt(0.0).mean(value.kind())),
            ("chosen_nll", nll.detach()),
        ];
        Loss { value, metrics }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_can_be_positive_while_the_policy_still_prefers_the_rejected_move() {
        // The odds go from 1:9 to 1:3, so the margin is ln 3, and at β = 1 the loss is −ln(3/4).
        let [policy, reference] =
            [[0.2, 0.6], [0.1, 0.9]].map(|row| Tensor::from_slice2(&[row]).log());
        let Loss { value, metrics } =
            Dpo { beta: 1.0, nll_weight: 0.5 }.of_log_probabilities(&policy, &reference);
        assert!((value.double_value(&[]) + 0.75f64.ln() + 0.5 * 0.2f64.ln()).abs() < 1e-12);
        assert!((metrics[0].1.double_value(&[]) - 3f64.ln()).abs() < 1e-12);
        assert_eq!(metrics[1].1.double_value(&[]), 0.0);
    }
}
