//! The reward of a move, and the advantages of a group of moves.
//!
//! Everything here is pure: engine scores come in as numbers, and there is no I/O.

mod advantage;
mod distortion;
mod preference;
mod reward;
mod variant;

pub use advantage::{Scale, advantages, is_flat};
pub use distortion::{Distortion, Ranked};
pub use preference::{engine_logits, worth};
pub use reward::{Judged, Reward, RewardWeights, Terms};
pub use variant::{Scored, Variant};
