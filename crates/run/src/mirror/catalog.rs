//! A mirror's `catalog.json`, and whose mirror it is.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::mirror::bucket::Bucket;
use crate::store::{Entry, FORMAT, Run, StoreError};

const CATALOG: &str = "catalog.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Catalog {
    pub format: u32,
    /// The run's identity. Earlier releases wrote none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The step of the checkpoint that the run had last saved. Earlier releases wrote none.
    #[serde(default)]
    pub newest: Option<u64>,
    /// How many evaluations the run had.
    #[serde(default)]
    pub evaluations: usize,
    pub checkpoints: Vec<Entry>,
}

impl Catalog {
    /// `None` if the folder holds no run.
    pub fn read(bucket: &Bucket) -> Result<Option<Self>, Error> {
        let file = match bucket.get(CATALOG, |_| ()) {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            Err(error @ object_store::Error::PermissionDenied { .. }) => {
                return Err(bucket.failed(format!(
                    "{error}; check the keys. They also need s3:ListBucket, without which S3 calls a \
                     missing file forbidden"
                )));
            }
            file => file.map_err(|error| bucket.failed(error))?,
        };
        let catalog: Self = serde_json::from_slice(&file)
            .map_err(|error| bucket.failed(format!("{CATALOG} is damaged: {error}")))?;
        if catalog.format > FORMAT {
            return Err(bucket.failed(format!("it has format {}; upgrade outply", catalog.format)));
        }
        Ok(Some(catalog))
    }

    pub fn write(&self, bucket: &Bucket) -> Result<(), Error> {
        bucket.put(CATALOG, &serde_json::to_vec(self)?)
    }

    /// Whether `run` continues the history that is mirrored here. A copy of a run directory has the same
    /// identity, so the run must also have got as far, by way of the same weights.
    pub fn admits(&self, run: &Run, evaluations: usize) -> Result<bool, StoreError> {
        if self.run.as_ref().zip(run.id()).is_some_and(|(held, own)| *held != own) {
            return Ok(false);
        }
        let is_newest = |entry: &&Entry| self.newest.is_none_or(|step| entry.step == step);
        let Some(newest) = self.checkpoints.iter().rfind(is_newest) else { return Ok(true) };
        Ok(run.has_saved(&newest.sha256)? && evaluations >= self.evaluations)
    }
}
