//! The subcommands that both programs have.

pub mod actor;
pub mod evaluator;
pub mod uci;
mod worker;

pub use worker::serve_http;
