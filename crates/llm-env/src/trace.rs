//! The record of an episode: a line of `traces.jsonl`.

use std::path::Path;

use outply_chess::formats::{JsonLines, with_whole_numbers};
use serde::{Deserialize, Serialize};

use crate::agent::{Message, Sampling, Usage};
use crate::episode::Turn;
use crate::{EnvError, FORMAT, Score, Settings, Task};

/// Far more than the longest conversation that any model holds.
pub(crate) const MAX_LINE: usize = 1 << 30;
/// The file of an evaluation's directory.
pub(crate) const FILE: &str = "traces.jsonl";

/// A finished episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a trace, as `outply env eval` writes them")]
pub struct Trace {
    pub(crate) format: u32,
    /// The version of the rules by which its replies were read.
    #[serde(default = "first_parser")]
    pub(crate) parser: u32,
    /// Who played.
    pub(crate) model: String,
    /// From where.
    pub task: Task,
    /// Which of the task's episodes this is, from 0.
    pub rollout: u32,
    /// Its reward and metrics.
    #[serde(flatten)]
    pub score: Score,
    /// Its tokens and their cost.
    pub(crate) usage: Usage,
    /// The rules.
    pub(crate) settings: Settings,
    /// What each request asked for.
    pub(crate) sampling: Sampling,
    /// The Stockfish that opposed and graded.
    pub(crate) engine: String,
    /// What came of each reply.
    pub(crate) turns: Vec<Turn>,
    /// The conversation.
    pub(crate) messages: Vec<Message>,
}

/// The parser of a record that names none.
pub(crate) fn first_parser() -> u32 {
    1
}

impl Trace {
    /// The file of traces that a path means: itself, or the one in an evaluation's directory.
    pub fn file(path: &Path) -> std::path::PathBuf {
        if path.is_dir() { path.join(FILE) } else { path.into() }
    }

    /// Reads a file of traces, or an evaluation's directory, without the conversations.
    pub fn read_all(path: &Path) -> Result<Vec<Self>, EnvError> {
        let path = Self::file(path);
        let (mut lines, mut traces) = (JsonLines::open_journal(&path, MAX_LINE)?, Vec::new());
        while let Some(line) = lines.read()?.map(with_whole_numbers) {
            if let Some(format) = line["format"].as_u64().filter(|&format| format > FORMAT.into()) {
                return Err(lines
                    .fault(format!("the trace has format {format}; upgrade outply"))
                    .into());
            }
            let trace = Self::deserialize(line).map_err(|error| {
                lines.fault(format!("{error}; give the traces.jsonl of `outply env eval`"))
            })?;
            traces.push(trace.without_conversation());
        }
        Ok(traces)
    }

    /// All that a summary needs, in far less memory.
    pub(crate) fn without_conversation(self) -> Self {
        Self { turns: Vec::new(), messages: Vec::new(), ..self }
    }
}
