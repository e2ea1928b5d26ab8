//! What runs on the training thread, which is the one that calls `Learner::run`. Every tensor lives here.

pub mod budget;
pub mod checkpoints;
mod clock;
pub mod held_out;
pub mod inference;
mod memory;
mod meter;
mod network;
pub mod plan;
mod random_groups;
pub mod reporter;
mod source;
mod stage;
pub mod state;
pub mod trainer;
pub mod trial;
