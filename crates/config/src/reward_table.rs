//! The `[reward]` table, which holds the weights of outply's reward and names any program of the user's own.

use outply_reward::RewardWeights;
use serde::{Deserialize, Serialize};
use toml::Table;

/// `reward.command` and `reward.timeout_seconds`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RewardProgram {
    /// The program and its arguments.
    pub command: Option<String>,
    /// How long one answer may take.
    pub timeout_seconds: f64,
}

impl Default for RewardProgram {
    fn default() -> Self {
        Self { command: None, timeout_seconds: 60.0 }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(try_from = "Unsorted")]
pub struct RewardTable {
    #[serde(flatten)]
    pub weights: RewardWeights,
    #[serde(flatten)]
    pub program: RewardProgram,
}

/// Serde cannot refuse unknown keys in a flattened struct, so the weights are read in a second step.
#[derive(Deserialize)]
struct Unsorted {
    #[serde(flatten)]
    program: RewardProgram,
    #[serde(flatten)]
    weights: Table,
}

impl TryFrom<Unsorted> for RewardTable {
    type Error = String;

    fn try_from(Unsorted { program, weights }: Unsorted) -> Result<Self, String> {
        let weights =
            weights.try_into().map_err(|error| error.to_string().trim().replace('\n', " "))?;
        Ok(Self { weights, program })
    }
}
