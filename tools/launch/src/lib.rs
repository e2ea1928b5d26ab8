//! Starting the roles of a run: on this machine, on Slurm or on Kubernetes.
//!
//! It decides where each role runs, with how many cores, and how the roles find each other. It has no say
//! in what they do.

#[cfg(feature = "libtorch")]
mod capacity;
#[cfg(feature = "libtorch")]
pub mod cluster;
mod error;
#[cfg(feature = "libtorch")]
mod learner;
#[cfg(feature = "libtorch")]
mod local;
mod machine;
mod retries;
#[cfg(feature = "libtorch")]
mod shares;
mod worker;

pub use error::LaunchError;
pub use machine::{cores, lower_priority};
pub use retries::Retries;
pub use worker::Worker;

#[cfg(feature = "libtorch")]
pub use self::{
    learner::open_learner,
    local::{LocalRun, settings_from_parent},
    shares::CoreShares,
};
