//! The ways in which a run can learn.

use outply_store::Phase;
use serde::{Deserialize, Serialize};

use crate::Config;

/// What a run does with its budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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

    /// Whether its data comes from actors, and not from files.
    pub fn has_actors(self) -> bool {
        matches!(self, Self::Grpo | Self::WarmStart)
    }

    pub(crate) fn phase(self, has_reference: bool) -> Phase {
        match self {
            Self::Grpo if has_reference => Phase::Grpo,
            Self::Grpo | Self::WarmStart => Phase::WarmStart,
            Self::Imitation => Phase::Imitation,
            Self::Dpo => Phase::Dpo,
            Self::RewardModel => Phase::RewardModel,
        }
    }
}

impl Config {
    /// Whether the first weights are the reference. Otherwise a policy's first phase makes it.
    pub(crate) fn begins_with_reference(&self) -> bool {
        match self.method {
            Method::Grpo => self.init.is_some() || self.warm_start.fraction == 0.0,
            Method::WarmStart | Method::Imitation => self.init.is_some(),
            Method::Dpo => true,
            Method::RewardModel => false,
        }
    }
}
