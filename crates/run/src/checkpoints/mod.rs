//! Finding, verifying and copying the checkpoint that a name such as `RUN@best` means.
//!
//! RUN is a run directory, a live learner or a mirror. Nothing here changes a run.

mod card;
mod loader;
mod private;
mod pull;
mod selector;
mod source;

pub use card::Card;
pub use loader::{Checkpoint, Loader, Progress};
pub use pull::Pulled;
