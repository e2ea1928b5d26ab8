//! The protocol between the roles: messages, checked conversions and authenticated channels.
//!
//! Whatever arrives from the network is checked here, once, into types that later code can trust. This
//! crate holds no tensors and knows no run directory.

mod access;
mod authority;
mod chunks;
mod credentials;
mod group;
mod identity;
mod inference;
mod link_error;
mod position;
mod remote;
mod session;
mod tls;

pub use access::{Token, TokenError};
pub use authority::Authority;
pub use chunks::{Assembler, split};
pub use credentials::{Credentials, TOKEN_VARIABLE};
pub use group::{DrawnMove, MIN_LOG_PROBABILITY, Rejection, ScoredGroup, ScoredPosition};
pub use identity::Identity;
pub use inference::{Inference, Logits, MAX_QUERIES, Moves, PendingLogits};
pub use link_error::{LinkError, SessionError};
pub use remote::{Remote, WorkerExit};
pub use session::Session;

/// The generated messages and services.
#[allow(missing_docs, clippy::all)]
pub mod wire {
    tonic::include_proto!("outply.v1");

    /// The encoded descriptors, for gRPC reflection.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
}

/// Changes when a worker and a learner of different releases would misunderstand each other.
pub const PROTOCOL: u32 = 3;
/// The largest gRPC message, in bytes.
pub const MAX_MESSAGE: usize = 4 << 20;
/// The most moves in a group.
pub const MAX_GROUP: usize = 256;
/// How often each end pings a quiet connection.
pub const PING_EVERY: std::time::Duration = std::time::Duration::from_secs(5);
/// A peer that leaves a ping unanswered for this long is gone: stopped, or cut off.
pub const PING_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(15);
