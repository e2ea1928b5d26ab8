//! The run directory: checkpoints, evaluations and the history of metrics.
//!
//! Anyone may read a run through [`Run`]. Only the holder of its [`Writer`] changes it, and every change
//! leaves the directory whole if the process is killed. Tensors are opaque bytes here.

mod catalog;
mod checkpoint;
mod disk;
mod error;
mod history;
mod journal;
pub(crate) mod layout;
mod rating;
mod records;
mod run;
mod snapshots;
mod state;
mod tensorboard;
mod writer;

pub use catalog::{Entry, best, catalog};
pub use checkpoint::CheckpointDir;
pub use disk::{replace_file, resolve, sha256, sha256_of_file};
pub use error::StoreError;
pub use history::Numbers;
pub use rating::ModelRating;
pub use records::{
    Endpoints, Evaluation, Finding, Fingerprint, Manifest, Phase, Progress, Purpose, Row,
};
pub use run::{Listing, Run};
pub use snapshots::{
    Activity, GameSample, GameSamples, GroupSample, GroupSamples, MoveSample, Role, Snapshot,
    Status, Worker,
};
pub use state::{Observation, RunState};
pub use writer::Writer;

/// The version that every stored record carries as `format`.
pub const FORMAT: u32 = 1;
