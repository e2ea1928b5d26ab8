//! How much better each move of a group is than the others.

use serde::{Deserialize, Serialize};

/// A spread below this is no spread, and dividing by it is kept from exploding by the same amount.
const MIN_SPREAD: f32 = 1e-4;

/// What a group's centred rewards are divided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// Their standard deviation, so that every group weighs the same.
    Std,
    /// Nothing, so that a blunder weighs more than an inaccuracy.
    #[default]
    None,
}

fn mean_and_spread(rewards: &[f32]) -> (f32, f32) {
    let count = rewards.len().max(1) as f64;
    let mean = rewards.iter().map(|&reward| f64::from(reward)).sum::<f64>() / count;
    let squares: f64 = rewards.iter().map(|&reward| (f64::from(reward) - mean).powi(2)).sum();
    (mean as f32, (squares / count).sqrt() as f32)
}

/// Whether the rewards are all but equal, so that the group says nothing about which move is better.
pub fn is_flat(rewards: &[f32]) -> bool {
    mean_and_spread(rewards).1 < MIN_SPREAD
}

/// Each reward less the group's mean, scaled. A flat group gets zeros.
pub fn advantages(rewards: &[f32], scale: Scale) -> Vec<f32> {
    let (mean, spread) = mean_and_spread(rewards);
    let factor = match scale {
        _ if spread < MIN_SPREAD => 0.0,
        Scale::Std => 1.0 / (spread + MIN_SPREAD),
        Scale::None => 1.0,
    };
    rewards.iter().map(|reward| (reward - mean) * factor).collect()
}
