//! A mirror's `catalog.json`, and whose mirror it is.

use outply_store::{AnnotatedEntry, Entry, Run, StoreError};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Catalog {
    pub format: u32,
    /// The run's identity. Earlier releases wrote none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    pub checkpoints: Vec<AnnotatedEntry>,
}

impl Catalog {
    /// Whether `run`, whose checkpoints are `entries`, is the one that is mirrored here.
    pub fn admits(&self, run: &Run, entries: &[Entry]) -> Result<bool, StoreError> {
        // A copy of a run directory has the same identity, and may have been trained on differently.
        let is_replaced = |held: &Entry| {
            entries.iter().any(|own| own.step == held.step && own.sha256 != held.sha256)
                && !run.has_set_aside(held.step)
        };
        let held = || self.checkpoints.iter().map(|held| &held.entry);
        if held().any(is_replaced) {
            return Ok(false);
        }
        if let Some((held, own)) = self.run.as_ref().zip(run.id()) {
            return Ok(*held == own);
        }
        // Otherwise only trained weights can tell: at step 0, all runs from one `--init` are alike.
        let evaluations = run.evaluations()?;
        let mut known =
            entries.iter().map(|it| &it.sha256).chain(evaluations.iter().map(|it| &it.sha256));
        let trained: Vec<_> = held().filter(|held| held.step > 0).collect();
        Ok(trained.is_empty() || known.any(|own| trained.iter().any(|held| held.sha256 == *own)))
    }
}
