//! Where an actor's forward passes run: in this process, on weights that it is sent, or on the learner.

use outply_chess::{Centipawns, Game};
use outply_model::{Compute, Example, Frozen, Head, ModelInfo, RewardModel};
use outply_proto::wire::inference_request::Network;
use outply_proto::{Inference, Logits, Moves, PendingLogits, wire};
use outply_uci::Search;
use tonic::Status;

#[allow(clippy::large_enum_variant, reason = "an actor has only one")]
pub enum Networks {
    Local {
        compute: Compute,
        /// With the step of its weights.
        policy: Option<(Frozen, u64)>,
        reward_model: Option<RewardModel>,
        /// Whether the next model file is the opponent's.
        awaits_opponent: bool,
        opponent: Option<Frozen>,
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
        let Self::Local { compute, policy, reward_model, awaits_opponent, opponent } = self else {
            return Err("weights, though it serves them".into());
        };
        match ModelInfo::header(file)? {
            ModelInfo { head: Head::Value, .. } => {
                *reward_model = Some(RewardModel::from_safetensors(file, *compute)?);
            }
            _ if std::mem::take(awaits_opponent) => {
                *opponent = Some(Frozen::from_safetensors(file, Head::Moves, *compute)?);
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

    /// The logits of each game's legal moves, by the policy or by its opponent's network.
    pub fn logits(&self, games: &[&Game], of_opponent: bool) -> Result<Vec<Vec<f32>>, Status> {
        match self {
            Self::Local { policy, opponent, .. } => {
                let network =
                    if of_opponent { opponent.as_ref() } else { policy.as_ref().map(|it| &it.0) };
                let missing = || Status::failed_precondition("it sent no weights to play with");
                Ok(network.ok_or_else(missing)?.logits_of(&examples(games, true)))
            }
            Self::Served(learner) => {
                let network = if of_opponent { Network::Opponent } else { Network::Policy };
                let positions: Vec<_> = games.iter().map(|&game| (game, Moves::Legal)).collect();
                learner.outputs(&network(wire::Newest {}), &positions)
            }
        }
    }

    /// The reward model's score of each move of each search.
    pub fn reward_model_scores(&self, searches: &[Search]) -> Result<Vec<Vec<Centipawns>>, Status> {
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
