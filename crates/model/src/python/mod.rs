//! A user's PyTorch class, which runs in a Python process of its own.
//!
//! That process has the parameters and the optimiser. It is sent batches and gives logits, and is sent the
//! gradient of those logits and steps. So every loss stays in the learner, and so does all writing of files.
//! The other end is `python/outply/_host.py`.

mod batch;
mod instance;
mod process;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::batch::encode_batch;
pub use self::instance::{Host, Instance, PythonBatch};

/// For how many seconds a class may be silent, unless `model.timeout_seconds` says otherwise.
pub const TIMEOUT_SECONDS: u64 = 300;

/// The seconds after which a caller is sure to have heard from a class that has this timeout, or of its failure.
pub fn longest_silence(timeout_seconds: u64) -> u64 {
    timeout_seconds.max(TIMEOUT_SECONDS) + 2 * process::GRACE
}

/// A class that the user has named, as `FILE.py:CLASS`. A model file can never name one.
#[derive(Clone, Debug)]
pub struct Class {
    /// The file that defines it.
    pub file: PathBuf,
    /// Its name there.
    pub name: String,
    /// The hash of that file.
    pub sha256: String,
}

impl Class {
    /// Tells the user if a checkpoint was trained with other code. That may be no more than a mended bug.
    pub fn compare(&self, trained: &ClassInfo) {
        let (file, name) = (self.file.display(), &self.name);
        if (&trained.name, &trained.sha256) != (name, &self.sha256) {
            tracing::warn!(
                "{file}:{name} is not the source that this checkpoint was trained with, which was {} in a \
                 file of SHA-256 {:.12}",
                trained.name.escape_debug(),
                trained.sha256.escape_debug().to_string()
            );
        }
    }
}

/// What a model file says of the class that its tensors belong to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassInfo {
    /// Its name.
    pub name: String,
    /// The hash of the file that defined it.
    pub sha256: String,
    /// The keyword arguments of its constructor.
    pub arguments: Map<String, Value>,
    /// Seeds the constructor, so that what it draws and does not store is the same each time.
    pub seed: u64,
    /// How many numbers its parameters hold, frozen ones included.
    pub parameters: u64,
}

/// A class has raised an exception, hung, or given something other than logits. The text names the file and
/// the line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ClassError(pub String);
