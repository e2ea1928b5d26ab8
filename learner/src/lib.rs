//! The learner role: one training loop, its objectives, and the services that feed and judge it.
//!
//! The learner is the only writer of a run. Its tensors live on the thread that calls [`Learner::run`];
//! the network runs on tokio, and hands that thread checked groups through a bounded channel. It runs no
//! engine and plays no game.

mod budget;
mod config;
mod course;
mod error;
mod gathering;
mod held_out;
mod hub;
mod learner;
mod lesson;
mod memory;
mod meter;
mod objective;
mod optimizer;
mod referee;
mod replay;
mod reporter;
mod roster;
mod service;
mod showing;
mod skipped;
mod starts;
mod state;
mod stopwatch;
mod trainer;

pub use config::{Config, Method};
pub use error::LearnerError;
pub use held_out::{HeldOut, Scores};
pub use learner::{Learner, Models, Summary};
pub use reporter::Report;
pub use service::Listener;
pub use skipped::report_skipped;
#[doc(hidden)]
pub use stopwatch::time_steps;
