//! A run's settings, as far as the page shows or compares them.

use std::collections::BTreeMap;

use outply_run::config::{Config, by_key};
use toml::Table;

/// Values by keys such as `grpo.beta`.
pub type Settings = BTreeMap<String, toml::Value>;

/// The values that take effect, so that two runs do not differ because one spells out what the other leaves unset.
pub fn of(config: &Config) -> Settings {
    let (mut config, layout) = (config.clone(), config.layout());
    config.grpo.publish_every_steps = Some(config.publish_interval());
    config.grpo.clip_high.get_or_insert(config.grpo.clip);
    config.play.endings = Some(config.ending_share());
    let mut table = Table::try_from(config).unwrap_or_default();
    table.retain(|key, _| !["changes", "format", "inputs"].contains(&key));
    let mut settings = by_key(&table);
    settings.remove("model.size");
    for (key, value) in Table::try_from(layout.shape.architecture).unwrap_or_default() {
        if layout.design.dimensions().contains(&key.as_str()) {
            settings.insert(format!("model.{key}"), value);
        }
    }
    settings
}
