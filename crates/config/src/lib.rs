//! The settings of a run: their defaults and ranges, the sources that they come from, and the rules of
//! resuming. docs/configuration.md says what each one does.
//!
//! A [`Request`] is resolved once, into a checked [`Config`] that later code trusts. This crate holds no
//! tensors, and writes no file.

mod change;
mod change_log;
mod check;
mod design;
mod effect;
mod error;
mod inference;
mod inputs;
mod layers;
mod method;
mod request;
mod reward_table;
mod stored;
mod tables;

pub use change::Change;
pub use error::RunError;
pub use inference::Inference;
pub use method::Method;
pub use request::{Request, Settings};
pub use reward_table::RewardProgram;
pub use tables::{Config, Data, Grpo, Inputs, Kl, Optimizer, Play, REQUESTS_PER_ACTOR};

/// Quotes a word so that a shell reads it back unchanged.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), Into::into)
}
