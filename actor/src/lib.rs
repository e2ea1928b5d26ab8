//! The actor role: play games, sample groups of moves, score them and stream them to the learner.
//!
//! An actor stores nothing and has no settings of its own, so it can be killed at any moment. It works
//! only when the learner sends a rollout request, which is what keeps its groups fresh.

mod batch;
mod games;
mod groups;
mod judge;
mod networks;
pub mod offline;
mod playouts;
mod positions;
mod role;
mod rollouts;
mod searches;

pub use groups::group_search;
pub use role::Actor;
