//! The reward of a move, and the advantages of a group of moves.
//!
//! Everything here is pure: engine scores come in as numbers, and there is no I/O.

mod advantage;
mod preference;
mod reward;

pub use advantage::{Scale, advantages, is_flat};
pub use preference::engine_logits;
pub use reward::{Judged, Reward, RewardWeights, Terms};
