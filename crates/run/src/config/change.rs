//! A setting that was changed when a run resumed.

use std::fmt;

use serde::{Deserialize, Serialize};
use toml::Value;

use crate::store::Purpose;

/// One setting's change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The steps that the run had taken by then.
    pub step: u64,
    /// The evaluations that it had recorded.
    pub evaluations: usize,
    /// Such as `grpo.beta`, or `inputs.evaluation.book` if the file of that name has other contents.
    pub key: String,
    /// The value before, unless it was unset.
    pub from: Option<Value>,
    /// The value after.
    pub to: Option<Value>,
}

impl Change {
    /// The setting whose file has other contents, if that is the change.
    pub fn rewritten(&self) -> Option<&str> {
        self.key.strip_prefix("inputs.")
    }

    /// Whether it matters only to steps that are yet to be taken.
    pub fn is_of_training(&self) -> bool {
        let section = self.key.split('.').next().unwrap_or_default();
        let others = [
            "inputs",
            "evaluation",
            "checkpoint",
            "record",
            "minutes",
            "steps",
            "device",
            "format",
        ];
        // These matter to the last matches too.
        let keys = ["play.inference", "model.class", "model.timeout_seconds"];
        !others.contains(&section) && !keys.contains(&&*self.key)
    }

    /// Whether the run no longer compares with one that has its first settings.
    pub fn alters_results(&self) -> bool {
        ["minutes", "steps", "model.class"].contains(&&*self.key)
            || self.is_of_training()
            || self.rewritten().is_some()
            || self.outdates().is_some()
    }

    /// The kind of evaluation whose earlier results are no longer the ones asked for.
    pub fn outdates(&self) -> Option<Purpose> {
        match self.rewritten().unwrap_or(&self.key).strip_prefix("evaluation.")? {
            "book" | "final_games" => Some(Purpose::Final),
            "puzzles" | "puzzle_count" => Some(Purpose::Puzzles),
            "ladder_games" => Some(Purpose::Ladder),
            _ => None,
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(key) = self.rewritten() {
            return write!(f, "the contents of {key} changed after step {}", self.step);
        }
        let [from, to] = [&self.from, &self.to]
            .map(|value| value.as_ref().map_or("none".into(), Value::to_string));
        write!(f, "{} changed from {from} to {to} after step {}", self.key, self.step)
    }
}
