//! A policy as a UCI engine. It reads and writes the streams that it is given, and searches nothing.

mod answer;
mod command;
mod options;
mod score;
mod session;

pub use options::Options;
pub use session::Session;
