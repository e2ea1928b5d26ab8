//! A chess environment for language models. docs/language-models.md is its manual.
//!
//! The rules and the grading are in [`Episode`], which knows nothing of models or HTTP. [`serve`] offers
//! episodes to other programs, and [`eval`] plays them against an endpoint. Nothing here holds a tensor.

mod accuracy;
mod agent;
mod batch;
mod dropped;
mod episode;
mod error;
pub mod eval;
mod prompt;
mod reply;
mod rubric;
mod self_check;
mod server;
mod settings;
mod summary;
mod task;
mod trace;

pub use accuracy::{accuracy, harmonic_mean};
pub use dropped::DroppedEpisode;
pub use episode::{Episode, Turn};
pub use error::EnvError;
pub use reply::{Illegal, MAX_REPLY, read_reply};
pub use rubric::{End, Rubric, Score};
pub use self_check::SelfCheck;
pub use server::{Serving, serve};
pub use settings::{Settings, Show};
pub use summary::Summary;
pub use task::Task;
pub use trace::Trace;

/// The version that every task and trace carries as `format`.
const FORMAT: u32 = 1;
