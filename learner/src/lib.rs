//! The learner role: one training loop, the stages that it runs, and the services that workers call.
//!
//! Read `plan` first, then `trainer`. The learner is the only writer of a run. Its tensors live on the
//! thread that calls [`Learner::run`]; the gRPC services run on tokio, and hand that thread checked groups
//! through a channel, which the window of rollout requests keeps short. It runs no engine and plays no game.
#![cfg_attr(test, allow(clippy::disallowed_methods))]

mod actor_setup;
mod allowance;
mod budget;
mod checkpoints;
mod clock;
mod dashboard_samples;
mod delivery;
mod dispatcher;
mod evaluation;
mod held_out;
mod inference;
mod learner;
mod lockstep;
mod memory;
mod meter;
mod objective;
mod optimizer;
mod plan;
mod publisher;
mod random_groups;
mod reporter;
mod rewards;
mod scored_rows;
mod service;
mod source;
mod stage;
mod start_positions;
mod state;
mod sync;
mod time_steps;
mod trainer;
mod trial;
mod window;
mod workers;

pub use held_out::{HeldOut, Scores};
pub use learner::{Learner, Models, Summary};
pub use outply_config::{Config, Method, RunError as LearnerError};
#[doc(hidden)]
pub use plan::check_objective;
pub use reporter::Report;
pub use service::Listener;
#[doc(hidden)]
pub use time_steps::time_steps;
#[doc(hidden)]
pub use trial::trial_run;
