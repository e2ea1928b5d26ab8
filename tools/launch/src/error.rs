//! Why a role cannot be started or kept going.

use outply_actor::ActorError;
use outply_checkpoints::CheckpointError;
use outply_config::RunError;
use outply_evaluator::EvaluatorError;
use outply_proto::{CredentialsError, LinkError};
use outply_store::StoreError;

/// Why a role cannot be started, or has failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// An argument or a setting is wrong, or a scheduler's command is not installed.
    #[error("{0}")]
    Input(String),
    /// A role or a scheduler's command failed.
    #[error("{0}")]
    Failed(String),
    /// The learner cannot open its run.
    #[error(transparent)]
    Run(#[from] RunError),
    /// A checkpoint that the settings name cannot be read.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    /// The token, the certificate or the address is unusable.
    #[error(transparent)]
    Credentials(#[from] CredentialsError),
    /// The learner is gone, or refused.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The run directory cannot be written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A file or a process cannot be used.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A program printed something unexpected.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// The settings cannot be written down.
    #[error(transparent)]
    Toml(#[from] toml::ser::Error),
}

impl LaunchError {
    /// Whether an argument, a setting or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Input(_) => true,
            Self::Run(error) => error.is_bad_input(),
            Self::Checkpoint(error) => error.is_bad_input(),
            Self::Credentials(error) => error.is_bad_input(),
            _ => false,
        }
    }
}

impl From<ActorError> for LaunchError {
    fn from(error: ActorError) -> Self {
        match error {
            ActorError::Link(error) => Self::Link(error),
            ActorError::Compute(error) => Self::Input(error.to_string()),
            error => Self::Failed(error.to_string()),
        }
    }
}

impl From<EvaluatorError> for LaunchError {
    fn from(error: EvaluatorError) -> Self {
        match error {
            EvaluatorError::Link(error) => Self::Link(error),
            error => Self::Failed(error.to_string()),
        }
    }
}
