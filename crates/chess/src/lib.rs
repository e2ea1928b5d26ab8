//! Chess: its rules, and its files. This crate knows nothing of engines or networks.

pub mod formats;
mod rules;

pub use rules::*;
