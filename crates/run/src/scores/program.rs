//! A program of the user's own that gives the rewards. docs/extending.md has the protocol.

use std::time::Duration;

use outply_uci::{EngineError, LineProgram};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::scores::ScoredRow;

/// Keeps an answer well under the limit of a line.
const GROUPS_PER_LINE: usize = 128;
/// Far beyond any useful reward, and far enough below what would overflow a gradient in fp32.
const MAX_REWARD: f64 = 1e9;

#[derive(Serialize)]
struct Request<'a> {
    groups: Vec<Group<'a>>,
}

#[derive(Serialize)]
struct Group<'a> {
    #[serde(flatten)]
    row: &'a ScoredRow,
    /// What outply's own reward gives.
    rewards: &'a [f32],
}

#[derive(Deserialize)]
struct Answer {
    rewards: Vec<Vec<Value>>,
}

/// The running program. It ends with this, or with the process.
pub struct RewardProgram(LineProgram);

impl RewardProgram {
    /// `timeout` is for each answer.
    pub fn start(command: &str, timeout: Duration) -> Result<Self, Error> {
        LineProgram::start(command, timeout).map(Self).map_err(|it| Error::Input(explain(it)))
    }

    /// A finite reward for each move of each group. `usual` are those of outply's own reward.
    pub fn rewards(
        &mut self,
        groups: &[ScoredRow],
        usual: &[Vec<f32>],
    ) -> Result<Vec<Vec<f32>>, Error> {
        let mut all = Vec::new();
        for (rows, usual) in groups.chunks(GROUPS_PER_LINE).zip(usual.chunks(GROUPS_PER_LINE)) {
            let request = Request {
                groups: rows
                    .iter()
                    .zip(usual)
                    .map(|(row, rewards)| Group { row, rewards })
                    .collect(),
            };
            let line = self
                .0
                .ask(&serde_json::to_string(&request).expect("a request is plain data"))
                .map_err(|error| Error::Failed(explain(error)))?;
            let unusable = |why| Error::Failed(format!("reward.command: {why}"));
            all.extend(checked(&line, rows).map_err(unusable)?);
        }
        Ok(all)
    }
}

fn explain(error: EngineError) -> String {
    let why = match error {
        EngineError::Command { command, reason } => format!("cannot run {command:?}: {reason}"),
        EngineError::Hung { .. } => format!(
            "{error}; it must flush each line, or else needs a higher reward.timeout_seconds"
        ),
        _ => error.to_string(),
    };
    format!("reward.command: {why}")
}

fn checked(line: &str, groups: &[ScoredRow]) -> Result<Vec<Vec<f32>>, String> {
    let Answer { rewards } = serde_json::from_str(line).map_err(|cause| {
        // Python writes these, and they are not JSON.
        if line.contains("NaN") || line.contains("Infinity") {
            return "it gave a reward that is not finite".into();
        }
        let start: String = line.chars().take(60).collect();
        format!("it wrote {start:?}, not {{\"rewards\": [[…], …]}} ({cause}); stdout is for its answers alone")
    })?;
    if !rewards.iter().map(Vec::len).eq(groups.iter().map(|group| group.moves.len())) {
        return Err("its answer does not have a list for each group, with a reward for each of the group's moves".into());
    }
    let of_group = |(rewards, group): (&Vec<Value>, &ScoredRow)| {
        let usable = |value: &Value| match value.as_f64() {
            Some(reward) if reward.abs() <= MAX_REWARD => Ok(reward as f32),
            Some(reward) => Err(format!(
                "it gave {reward:e} in {}, which is too large to train on; scale rewards to within ±{MAX_REWARD:e}",
                group.fen
            )),
            None => Err(format!("it gave {value} in {}, which is not a number", group.fen)),
        };
        rewards.iter().map(usable).collect()
    };
    rewards.iter().zip(groups).map(of_group).collect()
}
