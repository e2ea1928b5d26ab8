//! The learner role: one training loop, the stages that it runs, and the services that workers call.
//!
//! Read `training/plan.rs` first, then `training/trainer.rs`. The learner is the only writer of a run. It runs no
//! engine and plays no game. Its folders say which thread their code runs on.
#![cfg_attr(test, allow(clippy::disallowed_methods))]

#[cfg(test)]
mod against_trl;
mod learner;
mod objective;
mod serving;
mod shared;
mod training;

use outply_run::config::{Config, Method};

pub use self::learner::{Learner, Models, Summary};
pub use self::serving::Listener;
pub use self::training::held_out::{HeldOut, Scores};
pub use self::training::plan::check_objective;
pub use self::training::reporter::Report;
pub use self::training::trial::{time_steps, trial_run};
