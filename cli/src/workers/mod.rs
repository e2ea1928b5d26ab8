//! The subcommands that both programs have.

pub mod actor;
mod args;
pub mod evaluator;
pub mod uci;

pub use args::serve_http;
