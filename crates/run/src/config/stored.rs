//! The settings that a run has kept.

use serde_json::Value;
use toml::Table;

use crate::Error;
use crate::config::Config;
use crate::config::layers::{merge, read_file};
use crate::store::Run;

/// Empty if there is no run there.
pub fn stored_settings(root: &std::path::Path) -> Result<Table, Error> {
    let Ok(run) = Run::open(root) else { return Ok(Table::new()) };
    let path = run.config_path();
    let stored = if path.exists() {
        read_file(&path, true).map_err(|error| match newest_settings(&run) {
            Ok(_) => Error::Input(format!(
                "{error}\nIf you remove that file, the run takes its settings from its newest checkpoint"
            )),
            Err(_) => error,
        })?
    } else {
        let (step, settings) = newest_settings(&run)?;
        tracing::warn!(
            "{} is missing, so the settings are those of checkpoint {step}",
            path.display()
        );
        settings
    };
    Ok(completed(stored))
}

/// A run stores every setting that its release had. Those it lacks get the values that it ran with.
pub fn completed(stored: Table) -> Table {
    let mut table = toml::toml! {
        [model]
        design = "attention"
        version = 1
        [warm_start]
        reuse = 1.0
        [grpo]
        value = 0.0
        [optimizer]
        muon = 0.0
    };
    merge(&mut table, stored);
    table
}

/// The step of the newest checkpoint, and the settings in its manifest.
pub fn newest_settings(run: &Run) -> Result<(u64, Table), Error> {
    let newest = run.list()?.entries.pop().map(|entry| (entry.step, entry.manifest.settings));
    let table = |(step, settings)| Some((step, from_json(settings)?));
    newest.and_then(table).ok_or_else(|| {
        Error::Input(format!(
            "{} is missing, and no checkpoint is whole enough to give the settings; restore it from \
             a copy, or choose a new --run",
            run.config_path().display()
        ))
    })
}

pub fn from_json(settings: Value) -> Option<Table> {
    Table::try_from(without_nulls(settings)).ok()
}

/// TOML has no null: it leaves the key out.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(entries) => {
            let given = entries.into_iter().filter(|(_, value)| !value.is_null());
            given.map(|(key, value)| (key, without_nulls(value))).collect()
        }
        other => other,
    }
}

impl Config {
    /// The settings that a run trains with, unless its `config.toml` is lost or damaged.
    pub fn of_run(run: &Run) -> Option<Self> {
        Self::complete(completed(read_file(&run.config_path(), true).ok()?)).ok()
    }
}
