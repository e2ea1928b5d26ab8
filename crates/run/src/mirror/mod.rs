//! Copies of a run in S3-compatible storage.
//!
//! A mirror has a run directory's layout, so copying it back gives a run that resumes. Its `catalog.json`
//! is written after the files that it lists, so a reader never meets half a checkpoint.

mod background;
mod bucket;
mod catalog;

pub use self::background::BackgroundMirror;
use self::bucket::Bucket;
use self::catalog::Catalog;
use crate::Error;
use crate::store::layout::{
    CHECKPOINTS, CONFIG, EVALUATIONS, IDENTITY, MANIFEST, METRICS, MODEL, OPTIMIZER,
};
use crate::store::{Entry, FORMAT, Listing, Manifest, Run, StoreError};

/// A run's copy in a folder of a bucket. Every call blocks.
pub struct Mirror(Bucket);

impl Mirror {
    /// Takes `s3://BUCKET/FOLDER`. It does not connect.
    pub fn new(url: &str) -> Result<Self, Error> {
        Bucket::new(url).map(Self)
    }

    /// The mirrored checkpoints, oldest first.
    pub(crate) fn entries(&self) -> Result<Vec<Entry>, Error> {
        let missing = || {
            Error::Input(format!(
                "{} holds no run; check the folder, or copy a run there with `outply checkpoints push`",
                self.0.url
            ))
        };
        Ok(Catalog::read(&self.0)?.ok_or_else(missing)?.checkpoints)
    }

    /// A checkpoint's model file, which the caller checks against its entry. `progress` is told how many
    /// bytes have come.
    pub(crate) fn model(&self, step: u64, progress: impl Fn(u64)) -> Result<Vec<u8>, Error> {
        self.0.get(&in_checkpoint(step, MODEL), progress).map_err(|error| self.0.failed(error))
    }

    /// Brings the mirror up to date with a run, and returns the steps that it uploaded.
    ///
    /// Nothing is ever deleted, so the mirror keeps checkpoints that retention has since removed.
    pub fn push(&self, run: &Run) -> Result<Vec<u64>, Error> {
        let before = Catalog::read(&self.0)?.unwrap_or_default();
        let Listing { entries, evaluations, .. } = run.list()?;
        if !before.admits(run, evaluations.len())? {
            return Err(self.0.failed(
                "it holds another run, or a copy of this one that has gone on differently; choose another folder",
            ));
        }
        let (id, newest) = (run.id().or(before.run), entries.last().map(|entry| entry.step));
        let (mut checkpoints, mut uploaded) = (before.checkpoints, Vec::new());
        checkpoints.iter_mut().for_each(|held| held.best = false);
        for entry in entries {
            if !checkpoints.iter().any(|held| held.manifest == entry.manifest) {
                if !self.upload(run, &entry.manifest)? {
                    continue;
                }
                uploaded.push(entry.step);
            }
            checkpoints.retain(|held| held.step != entry.step);
            checkpoints.push(entry);
        }
        for name in [IDENTITY, CONFIG, EVALUATIONS, METRICS] {
            let path = run.root().join(name);
            if path.exists() {
                self.0.put(
                    name,
                    &std::fs::read(&path).map_err(|cause| StoreError::Io { path, cause })?,
                )?;
            }
        }
        checkpoints.sort_by_key(|held| held.step);
        let evaluations = evaluations.len();
        Catalog { format: FORMAT, run: id, newest, evaluations, checkpoints }.write(&self.0)?;
        Ok(uploaded)
    }

    /// Copies a checkpoint's files, verified. False if retention has just removed them.
    fn upload(&self, run: &Run, manifest: &Manifest) -> Result<bool, Error> {
        let directory = run.checkpoint(manifest.step);
        let (model, optimizer) = match (directory.model(manifest), directory.optimizer(manifest)) {
            (Err(_), _) | (_, Err(_)) if !directory.0.exists() => return Ok(false),
            (model, optimizer) => (model?, optimizer?),
        };
        let json = serde_json::to_vec_pretty(manifest)?;
        for (name, bytes) in [(MODEL, model), (OPTIMIZER, optimizer), (MANIFEST, json)] {
            self.0.put(&in_checkpoint(manifest.step, name), &bytes)?;
        }
        Ok(true)
    }
}

fn in_checkpoint(step: u64, name: &str) -> String {
    format!("{CHECKPOINTS}/{step}/{name}")
}
