//! Where an actor's forward passes run: in this process, on weights that it is sent, or on the learner.

use outply_chess::{Centipawns, Game};
use outply_model::{Compute, Example, Frozen, Head, ModelInfo, RewardModel};
use outply_proto::wire::inference_request::Network;
use outply_proto::{Inference, Logits, Moves, PendingLogits, wire};
use outply_uci::Search;
use tonic::Status;

pub enum Networks {
    Local {
        compute: Compute,
        /// With the step of its weights.
        policy: Option<(Frozen, u64)>,
        reward_model: Option<RewardModel>,
    },
    Served(Inference),
}

/// The policy's logits for a batch.
pub enum Forward {
    Done(Logits),
    Sent(PendingLogits),
}

impl Forward {
    /// What there is to wait for, if anything.
    pub fn pending(&self) -> Option<&PendingLogits> {
        match self {
            Self::Sent(pending) if !pending.is_ready() => Some(pending),
            _ => None,
        }
    }

    pub fn wait(self) -> Result<Logits, Status> {
        match self {
            Self::Done(logits) => Ok(logits),
            Self::Sent(pending) => pending.wait(),
        }
    }
}

/// What a policy is shown of some games.
pub fn examples(games: &[&Game], legal_mask: bool) -> Vec<Example> {
    games.iter().map(|game| Example::of_policy(game, legal_mask)).collect()
}

impl Networks {
    /// Takes a model file that the learner has sent.
    pub fn load(&mut self, file: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
        let Self::Local { compute, policy, reward_model } = self else {
            return Err("weights, though it serves them".into());
        };
        match ModelInfo::header(file)? {
            ModelInfo { head: Head::Value, .. } => {
                *reward_model = Some(RewardModel::from_safetensors(file, *compute)?);
            }
            ModelInfo { step, .. } => {
                *policy = Some((Frozen::from_safetensors(file, Head::Moves, *compute)?, step));
            }
        }
        Ok(())
    }

    /// Runs the policy, or asks the learner to. `None` if no weights have come.
    pub fn forward(&self, games: &[&Game], legal_mask: bool) -> Option<Forward> {
        Some(match self {
            Self::Local { policy, .. } => {
                let (policy, step) = policy.as_ref()?;
                Forward::Done(Logits {
                    version: *step,
                    rows: policy.logits_of(&examples(games, legal_mask)),
                })
            }
            Self::Served(learner) => {
                let moves = if legal_mask { Moves::Legal } else { Moves::All };
                let positions = games.iter().map(|&game| (game, moves));
                Forward::Sent(learner.submit(Network::Policy(wire::Newest {}), positions))
            }
        })
    }

    /// The reward model's score of each move of each search.
    pub fn judge(&self, searches: &[Search]) -> Result<Vec<Vec<Centipawns>>, Status> {
        let outputs = match self {
            Self::Local { reward_model, .. } => {
                let missing = || Status::failed_precondition("it sent no reward model");
                let moves = searches.iter().flat_map(|Search { game, moves, .. }| {
                    moves.iter().map(move |&played| Example::after(game, played))
                });
                reward_model.as_ref().ok_or_else(missing)?.outputs(&moves.collect::<Vec<_>>())
            }
            Self::Served(learner) => {
                let positions: Vec<_> =
                    searches.iter().map(|each| (&each.game, Moves::Only(&each.moves))).collect();
                learner.outputs(&Network::RewardModel(wire::Newest {}), &positions)?
            }
        };
        let mut scores = outputs.into_iter().flatten().map(RewardModel::centipawns);
        Ok(searches.iter().map(|each| scores.by_ref().take(each.moves.len()).collect()).collect())
    }
}
