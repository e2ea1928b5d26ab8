//! All that a run stores, and the [`Error`] of every role and command.
//!
//! [`config`] has its settings, [`store`] its directory, [`scores`] the labels that it records, and [`mirror`] its
//! copy in object storage. [`checkpoints`] finds a model by name in any of those places, or on a live learner.

pub mod checkpoints;
pub mod config;
mod error;
pub mod mirror;
pub mod scores;
pub mod store;

pub use error::Error;
