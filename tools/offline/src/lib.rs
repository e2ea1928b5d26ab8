//! Scoring moves without a learner: preference pairs, the gallery of broken rewards, and the reward of one
//! move. It draws moves as an actor does, and trains nothing.

mod error;
mod gallery;
mod judgement;
mod pairs;
mod sampling;

pub use error::OfflineError;
pub use gallery::Gallery;
pub use judgement::Judgement;
pub use pairs::{PairMiner, PairsWritten};
pub use sampling::Sampling;
