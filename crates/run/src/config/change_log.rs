//! The log of the settings that were changed when a run resumed.
//!
//! It is kept among the settings, so it goes wherever they do: into each manifest, mirror and model card.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::{Table, Value};

use crate::Error;
use crate::config::layers::{by_key, read_file};
use crate::config::stored::{completed, newest_settings};
use crate::config::{Change, Config, Inputs};
use crate::store::Run;

const LOG: &str = "changes";
const HASHES: &str = "inputs";

impl Config {
    /// Makes [`Self::changes`] the log of `run`, with whatever these settings change in it, and returns
    /// those new changes. A run without a checkpoint has no log.
    pub fn log_changes(&mut self, run: &Run) -> Result<Vec<Change>, Error> {
        self.changes.clear();
        let Ok((step, saved)) = newest_settings(run) else { return Ok(Vec::new()) };
        let saved = Self::complete(completed(saved))?;
        // `config.toml` may have been edited, so only its log and its hashes are believed: they have the
        // changes that no checkpoint has followed yet.
        let mut stored = read_file(&run.config_path(), true).unwrap_or_default();
        let hashes = stored.remove(HASHES).and_then(|hashes| Inputs::deserialize(hashes).ok());
        let hashes = hashes.unwrap_or(saved.inputs.clone());
        let log = stored.remove(LOG).and_then(|log| Vec::<Change>::deserialize(log).ok());
        let log =
            log.filter(|log| log.starts_with(&saved.changes)).unwrap_or(saved.changes.clone());
        let mut before = saved.by_key()?;
        for change in log[saved.changes.len()..].iter().filter(|it| it.rewritten().is_none()) {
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
        let mut new: Vec<_> = after.into_iter().filter_map(change).collect();
        for (key, now) in &self.inputs {
            let is_renamed = new.iter().any(|change| change.key == *key);
            if let Some(then) = hashes.get(key).filter(|then| *then != now && !is_renamed) {
                let [from, to] = [then, now].map(|hash| Some(hash.as_str().into()));
                new.push(Change { step, evaluations, key: format!("{HASHES}.{key}"), from, to });
            }
        }
        self.changes = [log, new.clone()].concat();
        Ok(new)
    }

    fn by_key(&self) -> Result<BTreeMap<String, Option<Value>>, Error> {
        let mut table = Table::try_from(self)?;
        table.retain(|key, _| key != LOG && key != HASHES);
        Ok(by_key(&table).into_iter().map(|(key, value)| (key, Some(value))).collect())
    }
}
