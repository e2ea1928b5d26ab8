//! The learner role: one training loop, its objectives, and the services that feed and judge it.
//!
//! The learner is the only writer of a run. Its tensors live on the thread that calls [`Learner::run`];
//! the network runs on tokio, and hands that thread checked groups through a bounded channel. It runs no
//! engine and plays no game.

mod budget;
mod config;
mod error;
mod hub;
mod learner;
mod lesson;
mod meter;
mod objective;
mod optimizer;
mod referee;
mod reporter;
mod roster;
mod service;
mod showing;
mod starts;
mod state;
mod trainer;

pub use config::Config;
pub use error::LearnerError;
pub use learner::{Learner, Summary};
pub use reporter::Report;
pub use service::Listener;
pub use starts::report_skipped;
