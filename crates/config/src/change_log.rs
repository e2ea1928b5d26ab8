//! The log of the settings that were changed when a run resumed.
//!
//! It is kept among the settings, so it goes wherever they do: into each manifest, mirror and model card.

use std::collections::BTreeMap;

use outply_store::Run;
use serde::Deserialize;
use toml::{Table, Value};

use crate::layers::read_file;
use crate::stored::{completed, newest_settings};
use crate::{Change, Config, RunError};

const LOG: &str = "changes";

impl Config {
    /// Makes [`Self::changes`] the log of `run`, with whatever these settings change in it, and returns
    /// those new changes. A run without a checkpoint has no log.
    pub fn log_changes(&mut self, run: &Run) -> Result<Vec<Change>, RunError> {
        self.changes.clear();
        let Ok((step, saved)) = newest_settings(run) else { return Ok(Vec::new()) };
        let mut saved = Self::deserialize(completed(saved)).map_err(invalid)?;
        saved.model.design = Some(saved.layout().design);
        // `config.toml` may have been edited, so only its log is believed: it has the changes that no
        // checkpoint has followed yet.
        let stored =
            read_file(&run.config_path(), true).ok().and_then(|mut table| table.remove(LOG));
        let log = stored.and_then(|log| Vec::<Change>::deserialize(log).ok());
        let log =
            log.filter(|log| log.starts_with(&saved.changes)).unwrap_or(saved.changes.clone());
        let mut before = saved.by_key()?;
        for change in &log[saved.changes.len()..] {
            before.insert(change.key.clone(), change.to.clone());
        }
        let mut after = self.by_key()?;
        for key in before.keys() {
            after.entry(key.clone()).or_default();
        }
        let evaluations = run.evaluations()?.len();
        let change = |(key, to): (String, _)| {
            let from = before.remove(&key).flatten();
            (from != to).then_some(Change { step, evaluations, key, from, to })
        };
        let new: Vec<_> = after.into_iter().filter_map(change).collect();
        self.changes = [log, new.clone()].concat();
        Ok(new)
    }

    fn by_key(&self) -> Result<BTreeMap<String, Option<Value>>, RunError> {
        let mut all = BTreeMap::new();
        for (key, value) in Table::try_from(self).map_err(invalid)? {
            match value {
                Value::Table(section) => all.extend(
                    section
                        .into_iter()
                        .map(|(inner, value)| (format!("{key}.{inner}"), Some(value))),
                ),
                _ if key == LOG => {}
                value => drop(all.insert(key, Some(value))),
            }
        }
        Ok(all)
    }
}

fn invalid(cause: impl ToString) -> RunError {
    RunError::Config(cause.to_string())
}
