//! The ways in which a run can learn.

use serde::{Deserialize, Serialize};

/// Names the list of stages that a run goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// A warm start, and then GRPO.
    Grpo,
    /// The warm start alone.
    WarmStart,
    /// Predicting the moves of `data.games`.
    Imitation,
    /// Direct preference optimisation on `data.pairs`.
    Dpo,
    /// Fitting a reward model to `data.pairs`.
    RewardModel,
}

impl Method {
    /// The subcommand that runs it on one machine.
    pub fn command(self) -> &'static str {
        match self {
            Self::Grpo => "train",
            Self::WarmStart | Self::Imitation => "pretrain",
            Self::Dpo => "dpo",
            Self::RewardModel => "reward-model",
        }
    }

    /// Whether it trains on from a reference, which its checkpoints then play.
    pub fn plays_matches(self, has_init: bool) -> bool {
        match self {
            Self::Grpo | Self::Dpo => true,
            Self::WarmStart | Self::Imitation => has_init,
            Self::RewardModel => false,
        }
    }

    /// Whether its data comes from actors, and not from files.
    pub fn has_actors(self) -> bool {
        matches!(self, Self::Grpo | Self::WarmStart)
    }
}
