//! How to start an engine.

use std::path::PathBuf;
use std::time::Duration;

use crate::EngineError;

/// How long an engine may take before it counts as hung.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    /// For `uciok` and each `readyok`, which may follow the loading of a network. 60 s by default.
    pub handshake: Duration,
    /// Beyond the move time, the clock, or the time expected of a pool's search. 5 s by default.
    pub grace: Duration,
    /// For one move that is limited by depth or nodes. 60 s by default.
    pub untimed: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            handshake: Duration::from_secs(60),
            grace: Duration::from_secs(5),
            untimed: Duration::from_secs(60),
        }
    }
}

/// A program, its arguments and the UCI options to set. No shell ever sees any of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EngineCommand {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<String>,
    pub(crate) options: Vec<(String, String)>,
    pub(crate) timeouts: Timeouts,
}

impl EngineCommand {
    /// Splits a command into words as a shell would, without expanding anything.
    pub fn parse(text: &str) -> Result<Self, EngineError> {
        let refuse =
            |reason: &str| EngineError::Command { command: text.into(), reason: reason.into() };
        let words = shlex::split(text)
            .ok_or_else(|| refuse("a quote is not closed, or a backslash ends it"))?;
        match words.split_first() {
            Some((program, arguments)) if !program.is_empty() => {
                Ok(Self { arguments: arguments.to_vec(), ..Self::program(program) })
            }
            _ => Err(refuse("the command is empty; name a program")),
        }
    }

    /// A program with no arguments.
    pub fn program(path: impl Into<PathBuf>) -> Self {
        Self {
            program: path.into(),
            arguments: Vec::new(),
            options: Vec::new(),
            timeouts: Timeouts::default(),
        }
    }

    /// Adds an option. Options are checked against the engine's own list and set in this order. A name that
    /// begins with `+` is of an option that the engine does not list, and is sent unchecked.
    #[must_use]
    pub fn with_option(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.options.push((name.into(), value.to_string()));
        self
    }

    /// Whether an option is among those to be set.
    pub fn sets(&self, option: &str) -> bool {
        self.options
            .iter()
            .any(|(name, _)| name.trim_start_matches('+').eq_ignore_ascii_case(option))
    }

    /// Replaces the default timeouts.
    #[must_use]
    pub fn with_timeouts(self, timeouts: Timeouts) -> Self {
        Self { timeouts, ..self }
    }
}
