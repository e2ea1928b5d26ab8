//! Telling whether runs share a reference. Its files differ, since each run stores it with a step of its own.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use outply_run::store::{Entry, Phase, Run, sha256};

/// The hash of the tensors in each model file that has been read, by the hash of that file.
#[derive(Default)]
pub struct References(Mutex<HashMap<String, String>>);

impl References {
    /// The SHA-256 of the tensors of a run's reference, if it has one that can be read.
    pub fn of(&self, run: &Run, checkpoints: &[Entry]) -> Option<String> {
        let entry = checkpoints.iter().find(|entry| entry.manifest.phase == Phase::Reference)?;
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(&entry.sha256) {
            // A safetensors file is its header's length, the header, and then the tensors in a fixed order.
            let file = run.checkpoint(entry.step).model(&entry.manifest).ok()?;
            let (length, rest) = file.split_first_chunk()?;
            let tensors = rest.get(u64::from_le_bytes(*length) as usize..)?;
            known.insert(entry.sha256.clone(), sha256(tensors));
        }
        known.get(&entry.sha256).cloned()
    }
}
