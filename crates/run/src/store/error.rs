//! What can go wrong with a run directory.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Why a run cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum StoreError {
    /// The system refused.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    /// A file is not as it was written. Readers pass over such a file where they can.
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    /// Anything else, in words for the user.
    #[error("{0}")]
    Other(String),
}

/// Names the file in an I/O error.
pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> StoreError {
    move |cause| match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => StoreError::Other(format!(
            "{}: the disk is full. What was saved before is whole; free some space and repeat the command",
            path.display()
        )),
        _ => StoreError::Io { path: path.into(), cause },
    }
}
