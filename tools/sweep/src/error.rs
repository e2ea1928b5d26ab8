//! Why a sweep cannot go on.

use outply_checkpoints::CheckpointError;
use outply_config::RunError;
use outply_launch::LaunchError;
use outply_matches::MatchError;
use outply_store::StoreError;

/// Why a sweep cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SweepError {
    /// An argument is wrong, or the folder holds something else.
    #[error("{0}")]
    Input(String),
    /// A run's settings are wrong.
    #[error(transparent)]
    Settings(#[from] RunError),
    /// A run cannot be started.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// A run's checkpoints cannot be read.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    /// A match cannot be played.
    #[error(transparent)]
    Match(#[from] MatchError),
    /// The folder cannot be written.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl SweepError {
    /// Whether an argument, a setting or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Input(_) => true,
            Self::Settings(error) => error.is_bad_input(),
            Self::Launch(error) => error.is_bad_input(),
            Self::Checkpoint(error) => error.is_bad_input(),
            Self::Match(error) => error.is_bad_input(),
            Self::Store(_) => false,
        }
    }
}
