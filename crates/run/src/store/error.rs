//! What can go wrong with a run directory.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::store::FORMAT;

/// Why a run cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum StoreError {
    /// The system refused.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    /// There is no room to write.
    #[error(
        "{}: the disk is full. What was saved before is whole; free some space and repeat the command",
        path.display()
    )]
    Full { path: PathBuf },
    /// The directory holds no run.
    #[error("{} is not a run directory: it has no config.toml; give the --run of a training", .0.display())]
    NotARun(PathBuf),
    /// Another process is the run's writer.
    #[error("another learner is using {}; stop it, or choose another --run", .0.display())]
    Locked(PathBuf),
    /// A file is not as it was written.
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    /// A later release wrote the file.
    #[error("{} has format {format}, and this release reads format {FORMAT}; upgrade outply", path.display())]
    Newer { path: PathBuf, format: u32 },
    /// The run lacks the checkpoint asked for.
    #[error("{0}")]
    NoSuchCheckpoint(String),
    /// Too much is damaged to go on training.
    #[error("{} cannot resume: {cause}; restore that checkpoint from a copy, or start a new run with --init", run.display())]
    Unrecoverable { run: PathBuf, cause: String },
}

/// Names the file in an I/O error.
pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> StoreError {
    move |cause| match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => StoreError::Full { path: path.into() },
        _ => StoreError::Io { path: path.into(), cause },
    }
}
