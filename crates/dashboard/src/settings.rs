//! A run's settings, as far as the page shows or compares them.

use std::collections::BTreeMap;

use outply_store::Run;
use serde::Serialize;

/// The values in `config.toml`, by keys such as `grpo.beta`.
#[derive(Default, Serialize)]
pub struct Settings(BTreeMap<String, toml::Value>);

impl Settings {
    /// Empty if the file is lost or damaged, which does not keep the rest of the run from being shown.
    pub fn of(run: &Run) -> Self {
        let text = std::fs::read_to_string(run.config_path()).unwrap_or_default();
        let mut settings = Self::default();
        let mut table: toml::Table = text.parse().unwrap_or_default();
        table.retain(|key, _| !["changes", "format", "inputs"].contains(&key));
        settings.add("", table);
        settings
    }

    fn add(&mut self, prefix: &str, table: toml::Table) {
        for (key, value) in table {
            match value {
                toml::Value::Table(inner) => self.add(&format!("{prefix}{key}."), inner),
                value => drop(self.0.insert(format!("{prefix}{key}"), value)),
            }
        }
    }

    pub fn method(&self) -> &str {
        self.0.get("method").and_then(toml::Value::as_str).unwrap_or("grpo")
    }

    /// Whether the run trains on from a reference, which its checkpoints then play.
    pub fn plays_matches(&self) -> bool {
        match self.method() {
            "grpo" | "dpo" => true,
            "reward-model" => false,
            _ => self.0.contains_key("init"),
        }
    }
}
