//! Why moves cannot be scored or written.

use outply_config::RunError;
use outply_engine::EngineError;
use outply_formats::FormatError;

/// Why moves cannot be scored, or their pairs cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OfflineError {
    /// The reward program has failed.
    #[error(transparent)]
    Reward(#[from] outply_scores::ScoresError),
    /// The stop flag was raised.
    #[error("interrupted; nothing was written")]
    Interrupted,
    /// A file that the user named is unusable.
    #[error(transparent)]
    Input(FormatError),
    /// The output cannot be written.
    #[error(transparent)]
    Output(FormatError),
    /// A setting is out of range.
    #[error(transparent)]
    Settings(#[from] RunError),
    /// Stockfish is missing, or keeps failing.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl OfflineError {
    /// Whether an argument, a setting or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Input(_) | Self::Settings(_) => true,
            Self::Engine(error) => error.is_bad_input(),
            Self::Interrupted | Self::Output(_) | Self::Reward(_) => false,
        }
    }
}
