//! Scoring moves without a learner: preference pairs, the gallery of broken rewards, and the reward of one
//! move. It draws moves as an actor does, and trains nothing.

mod gallery;
mod move_reward;
mod pairs;
mod sampler;

pub use gallery::Gallery;
pub use move_reward::MoveReward;
pub use pairs::{PairMiner, PairsWritten};
pub use sampler::Sampler;
