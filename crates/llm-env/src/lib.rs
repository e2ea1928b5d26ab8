//! A chess environment for language models. docs/language-models.md is its manual.
//!
//! The rules and the grading are in `Episode`, which knows nothing of models or HTTP. [`serve`] offers
//! episodes to other programs, and an [`Evaluation`] plays them against an [`Endpoint`] or a [`Script`].
//! Nothing here holds a tensor.

mod accuracy;
mod agent;
mod batch;
mod dropped;
mod episode;
mod error;
mod eval;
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
pub use agent::{Agent, Answer, Bill, Message, Sampling};
pub use batch::TrainingReward;
pub use dropped::DroppedEpisode;
pub use error::EnvError;
pub use eval::{Endpoint, EndpointSettings, Evaluation, EvaluationOutcome, Script};
pub use reply::{Illegal, MAX_REPLY, read_reply};
pub use rubric::Score;
pub use self_check::SelfCheck;
pub use server::{Serving, serve};
pub use settings::Settings;
pub use summary::Summary;
pub use task::Task;
pub use trace::Trace;

/// The version that every task and trace carries as `format`.
const FORMAT: u32 = 1;
