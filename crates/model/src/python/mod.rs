//! A user's PyTorch class, which runs in a Python process of its own.
//!
//! That process has the parameters and the optimiser. It is sent batches and gives logits, and is sent the
//! gradient of those logits and steps. So every loss stays in the learner, and so does all writing of files.
//! The other end is `python/outply/_host.py`.

mod batch;
mod instance;
mod process;

use std::path::PathBuf;

pub use self::batch::encode_batch;
pub use self::instance::{Host, Instance, PythonBatch};
pub use crate::class::{ClassError, ClassInfo};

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
