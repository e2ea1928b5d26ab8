//! How a link to the learner fails, and whether trying again could help.

use std::error::Error;

use tonic::{Code, Status};

/// Why a learner cannot be worked with.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// The URL or the certificate is malformed.
    #[error("{url:?} cannot be used as a learner's URL ({cause}); write it as http://HOST:PORT")]
    Address {
        /// As given.
        url: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A token or a certificate is missing or malformed.
    #[error("{0}")]
    Credentials(String),
    /// The learner said no, or cannot be trusted. Trying again would not help.
    #[error("cannot work with the learner at {url}: {cause}")]
    Refused {
        /// The learner.
        url: String,
        /// Its reason.
        cause: String,
    },
    /// The learner did not answer.
    #[error(
        "no learner at {url}: {cause}; check that it is running, and take its URL from \"grpc\" in \
         the run's endpoints.json"
    )]
    Unreachable {
        /// The learner.
        url: String,
        /// The last failure.
        cause: String,
    },
}

impl LinkError {
    /// Whether an argument that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Address { .. } | Self::Credentials(_))
    }
}

/// Why one conversation with the learner ended early.
pub enum SessionError<E> {
    /// The connection failed, or the learner refused.
    Link(Status),
    /// The worker itself cannot go on.
    Worker(E),
}

impl<E> From<Status> for SessionError<E> {
    fn from(status: Status) -> Self {
        Self::Link(status)
    }
}

/// `Unimplemented` is none: gRPC makes that of the 404 that a proxy gives while the learner restarts.
pub(crate) fn is_refusal(status: &Status) -> bool {
    use Code::{FailedPrecondition, InvalidArgument, OutOfRange, Unauthenticated};
    matches!(status.code(), Unauthenticated | FailedPrecondition | InvalidArgument | OutOfRange)
}

pub(crate) fn cause(status: &Status) -> String {
    status.source().map_or_else(|| status.message().to_string(), innermost)
}

/// Only the last of a transport error's sources says anything of use.
pub(crate) fn innermost(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
