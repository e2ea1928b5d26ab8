//! The files of one checkpoint, checked against its manifest.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::store::disk::{parse, read_json, replace_file};
use crate::store::error::at;
use crate::store::layout::{MANIFEST, MODEL, OPTIMIZER, WEAKNESSES};
use crate::store::{Entry, FORMAT, Fingerprint, Manifest, ModelRating, StoreError};

/// A checkpoint's directory, in a run or copied out of one.
#[derive(Clone, Debug)]
pub struct CheckpointDir(pub PathBuf);

impl CheckpointDir {
    /// Its manifest, if the model file beside it has the size stated.
    pub fn manifest(&self) -> Result<Manifest, StoreError> {
        let manifest: Manifest = parse(&self.0.join(MANIFEST), &self.read(MANIFEST)?)?;
        let path = self.0.join(MODEL);
        let (size, expected) =
            (path.metadata().map_err(missing(&path))?.len(), manifest.model.bytes);
        if size != expected {
            let cause = format!("it has {size} bytes, and its manifest says {expected}");
            return Err(StoreError::Damaged { path, cause });
        }
        Ok(manifest)
    }

    /// The model file, checked against the manifest.
    pub fn model(&self, manifest: &Manifest) -> Result<Vec<u8>, StoreError> {
        self.verified(MODEL, &manifest.model)
    }

    /// The optimiser's file, checked against the manifest.
    pub fn optimizer(&self, manifest: &Manifest) -> Result<Vec<u8>, StoreError> {
        self.verified(OPTIMIZER, &manifest.optimizer)
    }

    /// Where the model file is.
    pub fn model_path(&self) -> PathBuf {
        self.0.join(MODEL)
    }

    /// Gives its entry the reports that users' commands have left here.
    pub(crate) fn add_reports(&self, entry: &mut Entry) {
        entry.weaknesses = read_json(&self.0.join(WEAKNESSES)).ok();
        entry.rating = ModelRating::read(&self.model_path(), &entry.sha256);
    }

    /// Keeps a report for its card. No learner reads or writes this file, so it needs no [`crate::store::Writer`].
    pub fn keep_weaknesses(&self, mut report: Value) -> Result<(), StoreError> {
        report["format"] = FORMAT.into();
        replace_file(&self.0.join(WEAKNESSES), format!("{report:#}\n").as_bytes())
    }

    fn verified(&self, name: &str, expected: &Fingerprint) -> Result<Vec<u8>, StoreError> {
        let file = self.read(name)?;
        if Fingerprint::of(&file) != *expected {
            let cause = "it does not match the SHA-256 in its manifest".into();
            return Err(StoreError::Damaged { path: self.0.join(name), cause });
        }
        Ok(file)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, StoreError> {
        let path = self.0.join(name);
        std::fs::read(&path).map_err(missing(&path))
    }
}

/// A checkpoint appears whole, so a file that it lacks is damage.
fn missing(path: &Path) -> impl Fn(std::io::Error) -> StoreError {
    move |error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            StoreError::Damaged { path: path.into(), cause: "it is missing".into() }
        }
        _ => at(path)(error),
    }
}
