//! Why a run cannot start, or stops early.

use std::path::PathBuf;

use outply_formats::FormatError;
use outply_model::{ComputeError, ModelError};
use outply_store::StoreError;

/// Why training cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum RunError {
    /// A setting is out of range, or does not fit the run.
    #[error("{0}")]
    Config(String),
    /// A book, a file of positions or a file of puzzles is unusable.
    #[error(transparent)]
    Input(#[from] FormatError),
    /// The device is missing.
    #[error(transparent)]
    Compute(#[from] ComputeError),
    /// A model or optimiser file is unusable.
    #[error("{}: {cause}", path.display())]
    Model { path: PathBuf, cause: ModelError },
    /// The run directory cannot be read or written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The gRPC server cannot start.
    #[error("cannot serve gRPC: {0}")]
    Serve(String),
    /// Further steps would change nothing.
    #[error("{0}")]
    Stuck(String),
}

impl RunError {
    /// Whether an argument, a setting or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Config(_) | Self::Input(_) | Self::Compute(_))
    }
}
