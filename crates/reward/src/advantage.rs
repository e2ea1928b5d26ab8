//! How much better each move of a group is than the others.

use serde::{Deserialize, Serialize};

/// A group whose rewards have a smaller standard deviation is flat. It is also added to the divisor of
/// [`Scale::Std`], to keep the advantages bounded.
const MIN_STD: f32 = 1e-4;

/// What a group's centred rewards are divided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// Their sample standard deviation, as in TRL and verl, so that every group weighs the same.
    Std,
    /// Nothing, so that a blunder weighs more than an inaccuracy.
    #[default]
    None,
}

fn mean_and_std(rewards: &[f32], weights: &[f32]) -> (f32, f32) {
    let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
    let mean_of = |value: &dyn Fn(f64) -> f64| {
        let terms = rewards.iter().zip(weights).map(|(&r, &w)| value(r.into()) * f64::from(w));
        terms.sum::<f64>() / total.max(f64::MIN_POSITIVE)
    };
    let mean = mean_of(&|reward| reward);
    (mean as f32, mean_of(&|reward| (reward - mean).powi(2)).sqrt() as f32)
}

/// Whether the rewards are all but equal, so that the group says nothing about which move is better.
pub fn is_flat(rewards: &[f32]) -> bool {
    mean_and_std(rewards, &vec![1.0; rewards.len()]).1 < MIN_STD
}

/// Each reward less the group's mean, scaled. A flat group gets zeros.
pub fn advantages(rewards: &[f32], scale: Scale) -> Vec<f32> {
    weighted_advantages(rewards, &vec![1.0; rewards.len()], scale)
}

/// [`advantages`] for samples that count by their weights.
pub fn weighted_advantages(rewards: &[f32], weights: &[f32], scale: Scale) -> Vec<f32> {
    let (mean, std) = mean_and_std(rewards, weights);
    let bessel = (rewards.len() as f32 / (rewards.len() as f32 - 1.0)).sqrt();
    let factor = match scale {
        _ if is_flat(rewards) => 0.0,
        Scale::Std => 1.0 / (bessel * std + MIN_STD),
        Scale::None => 1.0,
    };
    rewards.iter().map(|reward| (reward - mean) * factor).collect()
}

/// The weights, summing to 1, under which a group's samples stand for the whole policy.
///
/// Samples drawn with replacement have no `threshold`, and weigh the same. Without replacement, a move was
/// drawn because its log-probability plus Gumbel noise passed the threshold. Its weight is its probability,
/// divided by the chance of that (Kool, van Hoof and Welling, 2019).
pub fn importance_weights(log_probabilities: &[f32], threshold: Option<f32>) -> Vec<f32> {
    let Some(threshold) = threshold else {
        return vec![1.0 / log_probabilities.len() as f32; log_probabilities.len()];
    };
    let weight = |&log_probability: &f32| {
        let chance = -(-f64::from(log_probability - threshold).exp()).exp_m1();
        f64::from(log_probability).exp() / chance
    };
    let weights: Vec<f64> = log_probabilities.iter().map(weight).collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| (weight / total) as f32).collect()
}
