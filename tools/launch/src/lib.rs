//! Starting the roles of a run: on this machine, on Slurm or on Kubernetes.
//!
//! It decides where each role runs, with how many cores, and how the roles find each other. It has no say
//! in what they do.

mod capacity;
pub mod cluster;
mod cores;
mod error;
mod learner;
mod local;
mod worker;

pub use cores::{CoreShares, cores, lower_priority};
pub use error::LaunchError;
pub use learner::open_learner;
pub use local::{LocalRun, settings_from_parent};
pub use worker::Worker;
