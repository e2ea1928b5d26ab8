//! The reward of a move, and the advantages of a group of moves.
//!
//! Everything here is pure: engine scores come in as numbers, and there is no I/O.

mod advantage;
mod distortion;
mod preference;
mod reward;
mod shaping;
mod variant;

pub use advantage::{Scale, advantages, importance_weights, is_flat, weighted_advantages};
pub use distortion::{Distortion, Ranked};
pub use preference::{engine_logit, engine_logits, worth};
pub use reward::{Reward, RewardWeights, ScoredMove, Terms};
pub use shaping::shaped;
pub use variant::Variant;
