//! Settings as TOML tables: reading one source, and laying it over another.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toml::de::{DeTable, Deserializer};
use toml::{Table, Value};

use crate::Error;
use crate::config::typed::{has_value, is_unset};
use crate::config::{Config, Opponent};

const MAX_FILE: u64 = 1 << 20;
/// The table that only `outply cluster` reads.
pub const CLUSTER: &str = "cluster";
/// The settings that name a file.
const PATHS: [(&str, &str); 8] = [
    ("model", "class"),
    ("play", "positions"),
    ("scoring", "reward_model"),
    ("data", "games"),
    ("data", "pairs"),
    ("data", "scores"),
    ("evaluation", "book"),
    ("evaluation", "puzzles"),
];

/// Reads a file of settings. A run's own file `is_stored`.
pub fn read_file(path: &Path, is_stored: bool) -> Result<Table, Error> {
    let read = || -> Result<Table, Box<dyn std::error::Error>> {
        if path.metadata()?.len() > MAX_FILE {
            return Err("it is over the limit of 1 MiB for settings".into());
        }
        let text = std::fs::read_to_string(path)?;
        let mut table: Table = text.parse()?;
        if is_stored && !table.contains_key("format") {
            return Err(
                "outply did not write it, so this is not a run directory; choose another --run"
                    .into(),
            );
        }
        // Reading the text itself once lets an error show its line.
        let mut spanned = DeTable::parse(&text)?;
        spanned.get_mut().remove(CLUSTER);
        Config::deserialize(Deserializer::from(spanned)).map_err(|mut error| {
            error.set_input(Some(&text));
            error
        })?;
        let folder = path.parent().unwrap_or(path);
        make_paths_absolute(&mut table, folder)?;
        if !is_stored {
            anchor_command(&mut table, folder);
        }
        Ok(table)
    };
    read().map_err(|cause| Error::Input(format!("{}: {cause}", path.display())))
}

/// A value in TOML, or numbers or truth values as Python writes them. Anything else is text, so
/// `model.design=deep` needs no quotes.
fn read_value(text: &str) -> Value {
    let number = || {
        text.parse()
            .ok()
            .filter(|_| text.contains(|it: char| it.is_ascii_digit()))
            .map(Value::Float)
    };
    let truth = || text.to_lowercase().parse().ok().map(Value::Boolean);
    let list = || {
        let items = text.strip_prefix('[')?.strip_suffix(']')?.split(',');
        let items: Vec<_> = items.map(|item| read_value(item.trim())).collect();
        (!items.iter().any(Value::is_str)).then_some(Value::Array(items))
    };
    text.parse().ok().or_else(number).or_else(truth).or_else(list).unwrap_or_else(|| text.into())
}

/// Reads one `KEY=VALUE` of a `flag`.
pub fn read_setting(flag: &str, setting: &str) -> Result<Table, Error> {
    let read = || -> Result<Table, Box<dyn std::error::Error>> {
        let (key, text) =
            setting.split_once('=').ok_or("write KEY=VALUE, such as grpo.beta=0.05")?;
        let mut table = nested(key.trim(), read_value(text.trim()));
        if !table.contains_key(CLUSTER) {
            Config::deserialize(table.clone()).map_err(|error| error.message().to_string())?;
        }
        make_paths_absolute(&mut table, Path::new(""))?;
        anchor_command(&mut table, Path::new(""));
        Ok(table)
    };
    read().map_err(|cause| Error::Input(format!("{flag} {setting}: {cause}")))
}

/// The table that holds only `value`, under a dotted `key`.
pub fn nested(key: &str, value: Value) -> Table {
    match key.split_once('.') {
        Some((outer, inner)) => Table::from_iter([(outer.into(), nested(inner, value).into())]),
        None => Table::from_iter([(key.into(), value)]),
    }
}

/// With absolute paths, a run resumes from any directory.
pub fn make_paths_absolute(table: &mut Table, base: &Path) -> std::io::Result<()> {
    let fix = |value: Option<&mut Value>| {
        let values = match value {
            Some(Value::Array(several)) => &mut several[..],
            one => one.map(std::slice::from_mut).unwrap_or_default(),
        };
        for value in values {
            if let Value::String(path) = value
                && !path.contains("://")
                && !is_unset(path)
            {
                *path = std::path::absolute(base.join(&path))?.to_string_lossy().into_owned();
            }
        }
        std::io::Result::Ok(())
    };
    for (section, key) in PATHS {
        fix(table.get_mut(section).and_then(|section| section.get_mut(key)))?;
    }
    let opponent = table.get_mut("play").and_then(|play| play.get_mut("opponent"));
    fix(opponent.filter(|it| matches!(Opponent::parse(it.as_str()), Ok(Opponent::Checkpoint(_)))))?;
    fix(table.get_mut("init"))
}

/// The places of the words that name a command's code: the program, unless the `PATH` finds it, and the first file
/// after it that no long option precedes. Later files may be ones that it writes.
pub fn code_words(words: &[String], is_file: impl Fn(&str) -> bool) -> Vec<usize> {
    let program = words.first().filter(|word| word.contains('/') && is_file(word)).map(|_| 0);
    let mut arguments = (1..words.len()).take_while(|&at| !words[at].starts_with("--"));
    program.into_iter().chain(arguments.find(|&at| is_file(&words[at]))).collect()
}

/// Makes `reward.command` the same program from any directory. Its code is looked for in `base`, and then in
/// the working directory.
pub fn anchor_command(table: &mut Table, base: &Path) {
    let Some(Value::String(command)) = table.get_mut("reward").and_then(|it| it.get_mut("command"))
    else {
        return;
    };
    let words = shlex::split(command).unwrap_or_default();
    let find = |word: &str| [base.join(word), word.into()].into_iter().find(|path| path.is_file());
    let mut whole = words.clone();
    for at in code_words(&words, |word| find(word).is_some()) {
        let absolute = find(&words[at]).and_then(|path| std::path::absolute(path).ok());
        whole[at] = absolute.map_or(words[at].clone(), |path| path.to_string_lossy().into());
    }
    if whole != words {
        *command =
            whole.iter().map(|word| crate::config::quoted(word)).collect::<Vec<_>>().join(" ");
    }
}

/// Whether a table gives a key a value.
pub fn is_set(table: &Table, key: &str) -> bool {
    by_key(table).get(key).is_some_and(has_value)
}

/// Every value, under its dotted key.
pub fn by_key(table: &Table) -> BTreeMap<String, Value> {
    let leaves = |(key, value): (&String, &Value)| match value {
        Value::Table(inner) => by_key(inner)
            .into_iter()
            .map(|(rest, value)| (format!("{key}.{rest}"), value))
            .collect(),
        value => vec![(key.clone(), value.clone())],
    };
    table.iter().flat_map(leaves).collect()
}

/// A source that gives minutes or steps replaces the whole budget.
pub fn overlay(table: &mut Table, above: Table) {
    if is_set(&above, "minutes") || is_set(&above, "steps") {
        table.retain(|key, _| key != "minutes" && key != "steps");
    }
    merge(table, above);
}

pub fn merge(table: &mut Table, above: Table) {
    for (key, value) in above {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(above)) => merge(inner, above),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}
