//! Why scores cannot be read, or rewarded.

use std::path::PathBuf;

/// Why scores cannot be read, or rewarded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScoresError {
    /// A file or a folder is unusable.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or the folder.
        path: PathBuf,
        /// The cause, and the remedy.
        cause: String,
    },
    /// A file of Lichess evaluations is unusable.
    #[error(transparent)]
    Format(#[from] outply_formats::FormatError),
    /// The reward program has failed.
    #[error("reward.command: {0}")]
    Program(String),
}
