//! Fitting the policy to the engine's softmax over all legal moves.

use outply_chess::{Game, MoveIndex};
use outply_model::PADDING_LOGIT;
use outply_proto::ScoredPosition;
use outply_reward::{engine_logit, engine_logits};
use outply_run::scores::{Label, RowKind};
use tch::Tensor;

use super::{Loss, NetworkInput, Objective, Outputs, chance};

/// Far below the logit of being mated, and far above padding, so that the move still counts as one.
const UNLISTED_LOGIT: f32 = -1000.0;

#[derive(Clone, Copy)]
pub struct WarmStart;

/// A scored position, ready to train on.
#[derive(Clone)]
pub struct PositionExample {
    pub input: NetworkInput,
    /// The engine's logit for each of the input's moves.
    target: Vec<f32>,
}

impl PositionExample {
    /// A policy that will sample without the legal mask must also learn to leave illegal moves alone.
    pub fn new(ScoredPosition { game, scores }: &ScoredPosition, legal_mask: bool) -> Self {
        Self::of_legal_moves(game, engine_logits(game, scores), legal_mask)
    }

    /// A group says nothing of the moves that it lacks, so the softmax is over its own alone. The moves that
    /// a row of best moves lacks are worse, and get no weight.
    pub fn stored(kind: RowKind, Label { game, scored, .. }: &Label, legal_mask: bool) -> Self {
        let logit = |&(played, cp)| engine_logit(game, played, cp);
        if kind == RowKind::Group {
            let input = NetworkInput::with_moves(
                game,
                scored.iter().map(|&(played, _)| game.index(played)),
            );
            return Self { input, target: scored.iter().map(logit).collect() };
        }
        let of =
            |legal| scored.iter().find(|(played, _)| played == legal).map_or(UNLISTED_LOGIT, logit);
        Self::of_legal_moves(game, game.legal_moves().iter().map(of).collect(), legal_mask)
    }

    fn of_legal_moves(game: &Game, logits: Vec<f32>, legal_mask: bool) -> Self {
        if legal_mask {
            return Self { input: NetworkInput::legal(game), target: logits };
        }
        let mut target = vec![PADDING_LOGIT as f32; MoveIndex::COUNT];
        for (&played, logit) in game.legal_moves().iter().zip(logits) {
            target[game.index(played).get() as usize] = logit;
        }
        Self { input: NetworkInput::of_policy(game, false), target }
    }
}

/// The engine's logits, `[positions, moves]`, padded as the network's are.
fn targets(examples: &[PositionExample]) -> Vec<f32> {
    let width = examples.iter().map(|example| example.target.len()).max().unwrap_or(0);
    let mut all = Vec::with_capacity(examples.len() * width);
    for (row, example) in examples.iter().enumerate() {
        all.extend(&example.target);
        all.resize((row + 1) * width, PADDING_LOGIT as f32);
    }
    all
}

impl Objective for WarmStart {
    type Example = PositionExample;

    fn inputs(example: &PositionExample) -> &[NetworkInput] {
        std::slice::from_ref(&example.input)
    }

    fn loss(&self, outputs: &Outputs, examples: &[PositionExample]) -> Loss {
        loss(&outputs.trained, &outputs.rows(examples.len(), &targets(examples)))
    }
}

/// The cross-entropy from the engine's distribution. Both arguments are logits, `[positions, moves]`.
fn loss(policy: &Tensor, engine: &Tensor) -> Loss {
    let log_policy = policy.log_softmax(-1, None);
    let target = engine.softmax(-1, None);
    let positions = policy.size()[0] as f64;
    let value = -(&target * &log_policy).sum(None) / positions;

    let log_policy = log_policy.detach();
    let entropy = -(log_policy.exp() * &log_policy).sum(None) / positions;
    let chosen = engine.gather(1, &log_policy.argmax(-1, true), false);
    let best = engine.amax(-1, true);
    let agreement = chosen.ge_tensor(&best).mean(policy.kind());
    let chance = chance(engine, &engine.ge_tensor(&best).sum_dim_intlist(-1, false, engine.kind()));
    let metrics = vec![("entropy", entropy), ("engine_agreement", agreement), ("chance", chance)];
    Loss { value, metrics }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loss_is_the_cross_entropy_and_its_gradient_is_policy_less_target() {
        let policy = Tensor::from_slice2(&[[0.0, 0.0, -1e9]]).set_requires_grad(true);
        let engine = Tensor::from_slice2(&[[3f64.ln(), 0.0, -1e9]]);
        let Loss { value, metrics } = loss(&policy, &engine);
        assert_eq!((metrics[2].0, metrics[2].1.double_value(&[])), ("chance", 0.5));
        value.backward();
        assert!((value.double_value(&[]) - 2f64.ln()).abs() < 1e-12);
        assert!(policy.grad().allclose(
            &Tensor::from_slice2(&[[-0.25, 0.25, 0.0]]),
            0.0,
            1e-12,
            false
        ));
    }
}
