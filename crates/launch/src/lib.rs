//! Starting the roles of a run: on this machine, on Slurm or on Kubernetes.
//!
//! It decides where each role runs, with how many cores, and how the roles find each other. It has no say
//! in what they do.

#[cfg(feature = "libtorch")]
pub mod cluster;
#[cfg(feature = "libtorch")]
mod learner;
#[cfg(feature = "libtorch")]
mod local;
mod machine;
mod retries;
#[cfg(feature = "libtorch")]
mod shares;
#[cfg(feature = "libtorch")]
pub mod sweep;
mod worker;

pub use machine::{cores, lower_priority};
pub use retries::{Retries, pause};
pub use worker::Worker;

#[cfg(feature = "libtorch")]
pub use self::{
    learner::open_learner,
    local::{LocalRun, settings_from_parent},
    shares::CoreShares,
};
