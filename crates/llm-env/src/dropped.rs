//! Episodes that ended in an error and not in a score: the lines of `dropped.jsonl`.
//!
//! They are in no mean. A model may fail just where a position is hard, so every summary counts them.

use std::path::{Path, PathBuf};

use outply_chess::formats::JsonLines;
use serde::{Deserialize, Serialize};

use crate::agent::Sampling;
use crate::trace::MAX_LINE;
use crate::{EnvError, Settings, Task, Trace};

/// One failure. A later run of the evaluation may still have finished the episode.
#[derive(Clone, Serialize, Deserialize)]
pub struct DroppedEpisode {
    pub(crate) format: u32,
    pub(crate) model: String,
    pub(crate) settings: Settings,
    pub(crate) sampling: Sampling,
    pub(crate) task: Task,
    pub(crate) rollout: u32,
}

impl DroppedEpisode {
    /// The file beside the traces that a path means.
    pub(crate) fn file(traces: &Path) -> PathBuf {
        Trace::file(traces).with_file_name("dropped.jsonl")
    }

    /// Those of an evaluation, given its directory or its file of traces.
    pub fn read_all(traces: &Path) -> Result<Vec<Self>, EnvError> {
        let (path, mut all) = (Self::file(traces), Vec::new());
        if path.exists() {
            let mut lines = JsonLines::open_journal(&path, MAX_LINE)?;
            while let Some(dropped) = lines.read()? {
                all.push(dropped);
            }
        }
        Ok(all)
    }
}
