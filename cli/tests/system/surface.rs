//! Nothing that a release has offered may go: flags, settings, JSON fields, metrics and messages.
//!
//! `OUTPLY_RELEASE=1 make test ARGS=surface` adds what is new to the list.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::rig::*;

const LIST: &str = "cli/tests/fixtures/released.txt";

/// Commands in an order in which each finds its inputs.
const COMMANDS: &[&str] = &[
    "train --config small.toml --run run --steps 4",
    "pretrain --config small.toml --run base --steps 2",
    "pairs --count 20 --out pairs.jsonl",
    "dpo --config small.toml --init run@latest --pairs pairs.jsonl --run dpo --steps 1",
    "reward-model --config small.toml --pairs pairs.jsonl --run judge --steps 1",
    "status run",
    "checkpoints list run",
    "checkpoints show run@latest",
    "checkpoints pull run@latest --out model",
    "eval match --a random --b random --games 2",
    "eval tournament --players run@latest random --games 2",
    "eval weaknesses --player random --games 4 --depth 1",
    "sweep --config small.toml --init run@latest --steps 1 --run grid --vary steps=1,2 --seeds 2",
    "eval stats --pentanomial 1,2,3,2,1 --sprt 0,5",
    "eval games-needed --elo 20",
    "reward --fen '6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1' --move a1a8",
    "reward-gallery --groups 50",
    "data inspect pairs.jsonl",
    "book generate --count 2 --out book.epd",
    "env tasks --count 2 --out tasks",
    "env eval --player random --tasks tasks --max-agent-moves 1 --out llm",
    "bench --config small.toml --seconds 0.2",
    "doctor",
];

fn flags(place: &Place, command: &str, found: &mut BTreeSet<String>) {
    let help = place.text(&mut place.command(&format!("{command} -h")));
    let first_words = |text: &str| -> Vec<String> {
        let entries =
            text.lines().filter(|line| line.starts_with("  ") && !line.starts_with("       "));
        entries.filter_map(|line| line.split_whitespace().next()).map(String::from).collect()
    };
    let own: Vec<_> =
        first_words(&help).into_iter().filter(|word| word.starts_with("--")).collect();
    found.extend(own.iter().map(|flag| format!("flag{command} {flag}")));
    let inner = help.split_once("Commands:\n").and_then(|(_, rest)| rest.split("\n\n").next());
    for name in first_words(inner.unwrap_or_default()).iter().filter(|&name| name != "help") {
        flags(place, &format!("{command} {name}"), found);
    }
}

/// The keys of an object, of the objects in it down to `depth`, and of the first item of each list.
fn fields(prefix: &str, value: &Value, depth: u32, found: &mut BTreeSet<String>) {
    let value = value.get(0).unwrap_or(value);
    for (key, inner) in value.as_object().into_iter().flatten().filter(|_| depth > 0) {
        found.insert(format!("{prefix}{key}"));
        // These keys depend on the data.
        let is_of_status = prefix.contains("status")
            && ["choice", "diagnoses", "gain", "workers"].contains(&&**key);
        if !is_of_status
            && !["dropped_by_reason", "held_out", "manifest", "settings"].contains(&&**key)
        {
            fields(&format!("{prefix}{key}."), inner, depth - 1, found);
        }
    }
}

fn messages(found: &mut BTreeSet<String>) {
    let mut owner = "";
    let text = std::fs::read_to_string(project("proto/outply/v1/outply.proto")).unwrap();
    for line in text.lines().filter(|line| !line.trim().starts_with("//")) {
        if let Some(rest) = line.strip_prefix("message ").or(line.strip_prefix("service ")) {
            owner = rest.split(' ').next().unwrap();
        } else if line.ends_with(';') && !owner.is_empty() {
            found.insert(format!("proto {owner} {}", line.trim()));
        }
    }
}

#[test]
fn all_that_was_released_is_still_there() {
    let (place, mut found) = (Place::new(), BTreeSet::new());
    flags(&place, "", &mut found);
    messages(&mut found);
    fields("setting ", &place.json("train --dry-run")["config"], 2, &mut found);
    for line in COMMANDS {
        let name: Vec<_> = line.split(' ').take(2).filter(|word| !word.starts_with('-')).collect();
        fields(&format!("json {} ", name.join(" ")), &place.json(line), 2, &mut found);
    }
    let manual = std::fs::read_to_string(project("docs/metrics.md")).unwrap();
    let metrics = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    found.extend(metrics.map(|name| format!("metric {name}")));

    let released = std::fs::read_to_string(project(LIST)).unwrap();
    let gone: Vec<_> = released.lines().filter(|line| !found.contains(*line)).collect();
    assert!(gone.is_empty(), "these were released, and must stay: {gone:#?}");
    if std::env::var_os("OUTPLY_RELEASE").is_some() {
        std::fs::write(
            project(LIST),
            found.into_iter().map(|line| line + "\n").collect::<String>(),
        )
        .unwrap();
    }
}
