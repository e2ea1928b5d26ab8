//! The settings of a run: their defaults and ranges, the sources that they come from, and the rules of resuming.
//!
//! Read `tables` first. A [`Request`] is resolved once, into a checked [`Config`] that later code trusts.

mod change;
mod change_log;
mod check;
mod derived;
mod effect;
mod inference;
mod inputs;
mod layers;
mod method;
mod model;
mod opponent;
#[cfg(test)]
mod page;
mod recipes;
mod request;
mod stored;
mod tables;
mod typed;

pub use change::Change;
pub use derived::REQUESTS_PER_ACTOR;
pub use inference::Inference;
pub use layers::by_key;
pub use method::Method;
pub use model::find_class;
pub use opponent::Opponent;
pub use request::{Request, Settings};
pub use tables::{Config, Data, Grpo, Inputs, Kl, Optimizer, Play, Source};
pub use typed::as_typed;

/// Quotes a word so that a shell reads it back unchanged.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), Into::into)
}
