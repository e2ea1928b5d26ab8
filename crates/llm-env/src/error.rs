//! Why the environment cannot go on.

use std::path::PathBuf;

use outply_chess::formats::FormatError;
use outply_uci::EngineError;

/// Why a task, an episode or an evaluation failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum EnvError {
    /// A setting or a request is wrong.
    #[error("{0}")]
    Invalid(String),
    /// A file of tasks or traces is unusable.
    #[error(transparent)]
    Input(#[from] FormatError),
    /// Stockfish keeps failing.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// A file cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: std::io::Error },
    /// The player gave no reply. That is no move, legal or not.
    #[error("{0}")]
    NoReply(String),
    /// The endpoint refused a conversation, and would refuse it again.
    #[error("{0}")]
    Refused(String),
}

impl EnvError {
    /// Whether an argument, a setting or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Invalid(_) | Self::Input(_) => true,
            Self::Engine(error) => error.is_bad_input(),
            Self::Write { .. } | Self::NoReply(_) | Self::Refused(_) => false,
        }
    }
}
