//! A run's settings, as far as the page shows or compares them.

use std::collections::BTreeMap;

use outply_run::config::{Method, by_key};
use outply_run::store::Run;

/// The values in `config.toml`, by keys such as `grpo.beta`.
pub type Settings = BTreeMap<String, toml::Value>;

/// Empty if the file is lost or damaged, which does not keep the rest of the run from being shown.
pub fn of(run: &Run) -> Settings {
    let text = std::fs::read_to_string(run.config_path()).unwrap_or_default();
    let mut table: toml::Table = text.parse().unwrap_or_default();
    table.retain(|key, _| !["changes", "format", "inputs"].contains(&key));
    by_key(&table)
}

pub fn method(settings: &Settings) -> Method {
    settings.get("method").and_then(|name| name.clone().try_into().ok()).unwrap_or(Method::Grpo)
}
