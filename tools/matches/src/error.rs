//! Why a match cannot be played or recorded.

use std::path::PathBuf;

use outply_checkpoints::CheckpointError;
use outply_engine::EngineError;
use outply_formats::FormatError;

/// Why a match cannot be played or recorded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MatchError {
    /// An argument is wrong.
    #[error("{0}")]
    Input(String),
    /// The book is unusable.
    #[error(transparent)]
    Book(#[from] FormatError),
    /// A player's checkpoint cannot be loaded.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    /// An engine cannot be started.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The PGN file could be opened, but a game could not be written to it.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Pgn(PathBuf, std::io::Error),
}

impl MatchError {
    /// Whether an argument or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Input(_) | Self::Book(_) => true,
            Self::Checkpoint(error) => error.is_bad_input(),
            Self::Engine(error) => error.is_bad_input(),
            Self::Pgn(..) => false,
        }
    }
}
