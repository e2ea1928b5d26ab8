//! Why a benchmark has no result.

use outply_actor::ActorError;
use outply_checkpoints::CheckpointError;
use outply_config::RunError;
use outply_engine::EngineError;
use outply_launch::LaunchError;
use outply_model::{ComputeError, ModelError};
use outply_proto::{LinkError, Rejection};

/// Why nothing was measured.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum BenchError {
    #[error("stopped before the time was up, so nothing was measured")]
    Interrupted,
    #[error("a replaying connection failed, so nothing was measured: {0}")]
    Replay(Box<dyn std::error::Error + Send + Sync>),
    #[error("an actor made a group that the learner would refuse: {0}")]
    Rejected(#[from] Rejection),
    #[error(transparent)]
    Actor(#[from] ActorError),
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error(transparent)]
    Compute(#[from] ComputeError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Run(#[from] RunError),
}

impl BenchError {
    /// Whether an argument, a setting or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Compute(_) | Self::Model(_) => true,
            Self::Checkpoint(error) => error.is_bad_input(),
            Self::Engine(error) => error.is_bad_input(),
            Self::Launch(error) => error.is_bad_input(),
            Self::Run(error) => error.is_bad_input(),
            _ => false,
        }
    }
}
