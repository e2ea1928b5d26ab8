//! Keeping the folders of the machine that trained a model off its card.

use serde_json::Value;

/// Text in which each path is cut down to its last part. A path with spaces must be quoted, as for a shell.
fn words_without_folders(text: &str) -> String {
    let words = shlex::split(text).unwrap_or_else(|| text.split(' ').map(String::from).collect());
    words.iter().map(|word| crate::config::quoted(last_part(word))).collect::<Vec<_>>().join(" ")
}

pub fn last_part(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// The same for every value of some settings, or of a logged change. `key` is that of the value itself.
pub fn without_folders(key: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if !text.contains('/') => value.clone(),
        Value::String(text) if key.ends_with("command") => words_without_folders(text).into(),
        Value::String(path) => last_part(path).into(),
        Value::Array(items) => items.iter().map(|item| without_folders(key, item)).collect(),
        Value::Object(entries) => {
            let changed = entries.get("key").and_then(Value::as_str);
            let entry = |(key, value): (&String, _)| {
                (key.clone(), without_folders(changed.unwrap_or(key), value))
            };
            Value::Object(entries.iter().map(entry).collect())
        }
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_lose_their_folders_in_values_lists_commands_and_changes() {
        let settings = |folder: &str| {
            json!({
                "init": format!("{folder}base@best"),
                "data": { "games": [format!("{folder}my games.pgn")] },
                "reward": { "command": format!("python3 '{folder}a b.py' 2") },
                "changes": [{ "key": "reward.command", "from": format!("'{folder}c d' 1"), "to": null }],
            })
        };
        assert_eq!(without_folders("", &settings("/srv/our lab/")), settings(""));
    }
}
