//! The tables of docs/configuration.md. `OUTPLY_WRITE_DOCS=1 make test ARGS=config::page` rewrites them.

use std::collections::{BTreeMap, BTreeSet};

use outply_model::Design;
use toml::{Table, Value};

use crate::config::recipes::{OUTCOME, OWN_REWARD, REWARD_MODEL, parsed};
use crate::config::tables::TABLES;
use crate::config::{Config, Request, by_key};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/configuration.md");
const MARK: &str = "<!-- The rest is made from crates/run/src/config/tables.rs. -->\n";

type Values = BTreeMap<String, Value>;

fn values(config: Config) -> Values {
    by_key(&Table::try_from(config).unwrap())
}

fn shown(values: &Values, key: &str) -> String {
    match values.get(key) {
        Some(Value::Float(number)) => number.to_string(),
        Some(Value::String(text)) if text == "none" && key != "grpo.scale" => "unset".into(),
        Some(Value::String(text)) => text.clone(),
        Some(value) if value.as_array().is_none_or(|list| !list.is_empty()) => value.to_string(),
        _ => "unset".into(),
    }
}

fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    cells.into_iter().map(|cell| format!("| {} ", cell.as_ref().trim())).collect::<String>() + "|\n"
}

/// A row for each key in which any of the recipes differs from the `defaults`.
fn recipes(defaults: &Values) -> String {
    let designs =
        Design::all().chain([Design::PYTHON]).filter(|&design| design != Design::default());
    let designs = designs.map(|it| (format!("`{it}`"), values(Config::of_design(it))));
    let rewards =
        [("Own reward", OWN_REWARD), ("Reward model", REWARD_MODEL), ("Outcome", OUTCOME)]
            .map(|(name, recipe)| (name.into(), values(Config::complete(parsed(recipe)).unwrap())));
    let (names, all): (Vec<String>, Vec<_>) = designs.chain(rewards).unzip();
    let cell = |values, key| Some(shown(values, key)).filter(|it| *it != shown(defaults, key));
    let mut table = row(["Key".into()].iter().chain(&names)) + &row(vec!["---"; 1 + names.len()]);
    let keys: BTreeSet<_> = all.iter().flat_map(Values::keys).collect();
    for key in keys.into_iter().filter(|key| !key.starts_with("model.") && *key != "minutes") {
        let cells: Vec<_> =
            all.iter().map(|values| cell(values, key).unwrap_or_default()).collect();
        if !cells.concat().is_empty() {
            table += &row([format!("`{key}`")].into_iter().chain(cells));
        }
    }
    table
}

fn tables() -> String {
    let defaults = values(Request::new(None, None, Vec::new()).resolve(|_| None).unwrap().config);
    let mut text = format!("\n{}", recipes(&defaults));
    for (title, keys) in TABLES {
        text +=
            &format!("\n##{title}\n\n{}{}", row(["Key", "Default", "Meaning"]), row(["---"; 3]));
        for (key, meaning) in keys.iter().filter(|(_, meaning)| !meaning.is_empty()) {
            text += &row([&format!("`{key}`"), &shown(&defaults, key), *meaning]);
        }
    }
    text
}

#[test]
fn the_page_has_every_setting_as_it_is_declared() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (introduction, found) = page.split_once(MARK).unwrap();
    if std::env::var_os("OUTPLY_WRITE_DOCS").is_some() {
        return std::fs::write(PAGE, [introduction, MARK, &tables()].concat()).unwrap();
    }
    assert_eq!(found, tables(), "run `OUTPLY_WRITE_DOCS=1 make test ARGS=config::page`");
    let keys = values(Config::of_design(Design::default())).into_keys();
    let missing: Vec<_> = keys.filter(|key| !found.contains(&format!("| `{key}` |"))).collect();
    assert_eq!(missing, ["format"], "these need a doc comment");
}
