//! A mirror's `catalog.json`, and whose mirror it is.

use serde::{Deserialize, Serialize};

use crate::store::{AnnotatedEntry, Run, StoreError};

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
    pub checkpoints: Vec<AnnotatedEntry>,
}

impl Catalog {
    /// Whether `run` continues the history that is mirrored here. A copy of a run directory has the same
    /// identity, so the run must also have got as far, by way of the same weights.
    pub fn admits(&self, run: &Run) -> Result<bool, StoreError> {
        if self.run.as_ref().zip(run.id()).is_some_and(|(held, own)| *held != own) {
            return Ok(false);
        }
        let mut held = self.checkpoints.iter().map(|held| &held.entry);
        let Some(newest) = held.rfind(|entry| self.newest.is_none_or(|step| entry.step == step))
        else {
            return Ok(true);
        };
        Ok(run.has_saved(&newest.sha256)? && run.evaluations()?.len() >= self.evaluations)
    }
}
