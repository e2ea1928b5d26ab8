//! Why a role or a command fails.

use outply_chess::formats::FormatError;
use outply_model::python::ClassError;
use outply_model::{ComputeError, ModelError};
use outply_proto::LinkError;
use outply_uci::EngineError;

use crate::store::StoreError;

/// A failure, in words for the user. It keeps apart only what callers act on. Whose fault it is decides the
/// exit status, a link or an engine may be worth another try, and after a class's failure the run is saved.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument, a setting or a file that the user gave is at fault.
    #[error("{0}")]
    Input(String),
    /// Anything else.
    #[error("{0}")]
    Failed(String),
    /// A user's PyTorch class is at fault.
    #[error(transparent)]
    Class(#[from] ClassError),
    /// The learner cannot be reached, or has refused.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// An engine is missing, or keeps failing.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl Error {
    /// Blames the user's input.
    pub fn input(cause: impl ToString) -> Self {
        Self::Input(cause.to_string())
    }

    /// Does not.
    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }

    /// Whether an argument, a setting or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Input(_) | Self::Class(_) => true,
            Self::Failed(_) => false,
            Self::Link(error) => error.is_bad_input(),
            Self::Engine(error) => error.is_bad_input(),
        }
    }
}

macro_rules! convert {
    ($make:ident: $($cause:ty),*) => {
        $(impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::$make(cause)
            }
        })*
    };
}

convert!(input: ComputeError, FormatError, ModelError);
convert!(failed: StoreError, std::io::Error, serde_json::Error, toml::ser::Error);
