//! A model's rating and its dial, in a file beside the model's.

use std::path::{Path, PathBuf};

use outply_rating::Dial;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::disk::{read_json, replace_file};
use crate::store::{FORMAT, StoreError};

/// What `outply checkpoints rate` has measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelRating {
    /// What `eval ladder` prints as JSON.
    pub ladder: Value,
    /// The same against the Maia networks, if they were there.
    pub maia: Option<Value>,
    /// The temperatures for `UCI_Elo`, on the scale of `ladder`.
    pub dial: Dial,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// Of the model, which may since have been replaced.
    sha256: String,
    #[serde(flatten)]
    rating: ModelRating,
}

fn beside(model: &Path) -> PathBuf {
    model.with_added_extension("rating.json")
}

impl ModelRating {
    /// The rating of the file `model`, if one is kept for the weights that have this hash.
    pub fn read(model: &Path, sha256: &str) -> Option<Self> {
        let stored: Stored = read_json(&beside(model)).ok()?;
        (stored.sha256 == sha256).then_some(stored.rating)
    }

    /// Keeps it. No learner reads or writes this file, so it needs no [`crate::store::Writer`].
    pub fn write(&self, model: &Path, sha256: &str) -> Result<(), StoreError> {
        let stored = Stored { format: FORMAT, sha256: sha256.into(), rating: self.clone() };
        replace_file(&beside(model), &serde_json::to_vec_pretty(&stored).expect("it is plain data"))
    }
}
