//! Why a checkpoint cannot be had.

use outply_mirror::MirrorError;
use outply_proto::{CredentialsError, LinkError};
use outply_store::StoreError;

/// Why a checkpoint cannot be found, read or copied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The name means no checkpoint, or a file that is unusable.
    #[error("{0}")]
    Input(String),
    /// What arrived is not what the run lists.
    #[error("{0}")]
    Damaged(String),
    /// The token, the certificate or the address is unusable.
    #[error(transparent)]
    Credentials(#[from] CredentialsError),
    /// The learner is gone, or refused.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The mirror cannot be read.
    #[error(transparent)]
    Mirror(#[from] MirrorError),
    /// The copy cannot be written.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl CheckpointError {
    /// Whether an argument or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Input(_) => true,
            Self::Credentials(error) => error.is_bad_input(),
            Self::Mirror(error) => error.is_bad_input(),
            Self::Damaged(_) | Self::Link(_) | Self::Store(_) => false,
        }
    }

    pub(crate) fn input(cause: impl ToString) -> Self {
        Self::Input(cause.to_string())
    }

    /// `name` is what the user wrote.
    pub(crate) fn in_name(name: &str, cause: impl std::fmt::Display) -> Self {
        Self::Input(format!("{name}: {cause}"))
    }
}
