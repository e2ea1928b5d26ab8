//! What can go wrong with an engine.

use std::time::Duration;

/// Why an engine could not be used, or how it failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineError {
    /// Stockfish is in none of the usual places.
    #[error(
        "Stockfish is not on PATH, in /usr/games or in the set-up's cache; \
         install it (`apt install stockfish`, or `make build` in a checkout), or pass --engine PATH"
    )]
    NotFound,
    /// The command cannot be parsed or run.
    #[error("cannot run the engine {command:?}: {reason}")]
    Command {
        /// The command as it was given.
        command: String,
        /// The cause and the remedy.
        reason: String,
    },
    /// The program ran, but did not finish the UCI handshake.
    #[error("{0}; check that it is a UCI engine and that it runs by itself")]
    Handshake(Box<EngineError>),
    /// The engine has no such option, or the option does not take the value.
    #[error("cannot set the option {name:?} of {engine}: {reason}")]
    Option {
        /// The engine's name.
        engine: String,
        /// The option's name as it was given.
        name: String,
        /// The cause and the remedy.
        reason: String,
    },
    /// The pool was given some other engine.
    #[error("{0} cannot score moves; pass a Stockfish with --engine PATH")]
    NotStockfish(String),
    /// The engine was not asked, because no engine could answer.
    #[error("cannot search: {0}")]
    Request(String),
    /// The process ended or closed its output.
    #[error("{engine} {how}")]
    Crashed {
        /// The engine's name.
        engine: String,
        /// Its exit status, and the last line of its standard error.
        how: String,
    },
    /// The engine did not answer in time.
    #[error("{engine} gave no answer within {:.1} s", waited.as_secs_f64())]
    Hung {
        /// The engine's name.
        engine: String,
        /// The time it was allowed.
        waited: Duration,
    },
    /// The engine's `bestmove` is not a legal move.
    #[error("{engine} played {played:?}, which is not legal in {fen}")]
    IllegalMove {
        /// The engine's name.
        engine: String,
        /// The start of what it wrote for a move.
        played: String,
        /// The position.
        fen: String,
    },
    /// The engine's output cannot be used.
    #[error("{engine} {fault}")]
    Protocol {
        /// The engine's name.
        engine: String,
        /// What it did.
        fault: String,
    },
    /// One search failed on several fresh processes.
    #[error("a search failed {attempts} times, last because {last}; the search was `{search}`")]
    KeepsFailing {
        /// The commands that were sent.
        search: String,
        /// How often it was tried.
        attempts: u32,
        /// The last failure.
        last: Box<EngineError>,
    },
    /// The caller cancelled the search, or dropped the pool. The engine is not at fault.
    #[error("the search was interrupted")]
    Interrupted,
}

impl EngineError {
    /// Whether the user must mend a path, a command, an option or a limit.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::Command { .. }
                | Self::Handshake(_)
                | Self::Option { .. }
                | Self::NotStockfish(_)
                | Self::Request(_)
        )
    }
}

/// The start of an engine's text, safe to show in a terminal or to write on one line of a file.
pub(crate) fn excerpt(text: &str) -> String {
    text.trim().chars().take(200).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
