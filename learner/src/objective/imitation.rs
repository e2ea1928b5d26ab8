//! Predicting the move that was played.

use outply_chess::Game;
use outply_chess::shakmaty::Move;

use super::{Loss, NetworkInput, Objective, Outputs, chance, column};

#[derive(Clone, Copy)]
pub struct Imitation;

pub struct PlayedMove {
    input: NetworkInput,
    column: i64,
}

impl PlayedMove {
    /// A policy that will sample without the legal mask must also learn to leave illegal moves alone.
    pub fn new(game: &Game, played: Move, legal_mask: bool) -> Self {
        let input = NetworkInput::of_policy(game, legal_mask);
        Self { column: column(&input, game.index(played)), input }
    }
}

impl Objective for Imitation {
    type Example = PlayedMove;

    fn inputs(example: &PlayedMove) -> &[NetworkInput] {
        std::slice::from_ref(&example.input)
    }

    fn loss(&self, outputs: &Outputs, examples: &[PlayedMove]) -> Loss {
        let played: Vec<i64> = examples.iter().map(|example| example.column).collect();
        let played = outputs.rows(examples.len(), &played);
        let log_policy = outputs.trained.log_softmax(-1, None); // [positions, moves]
        let value = -log_policy.gather(1, &played, false).mean(None);

        let log_policy = log_policy.detach();
        let entropy = -(log_policy.exp() * &log_policy).sum(None) / examples.len() as f64;
        let top1 = log_policy.argmax(-1, true).eq_tensor(&played).mean(value.kind());
        let chance = chance(&log_policy, &top1.ones_like());
        Loss { value, metrics: vec![("entropy", entropy), ("top1", top1), ("chance", chance)] }
    }
}
