//! The actor role: play games, sample groups of moves, score them and stream them to the learner.
//!
//! An actor stores nothing and has no settings of its own, so it can be killed at any moment. It works
//! only on the learner's orders, which is what keeps its groups fresh.

mod games;
mod groups;
mod role;
mod sampler;
mod surveys;
mod table;

pub use groups::group_search;
pub use role::{Actor, ActorError};
pub use sampler::Sampler;
