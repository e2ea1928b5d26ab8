//! No output destroys an input, or a part of a run.

use std::fs;

use crate::rig::*;

#[test]
fn an_output_that_is_an_input_under_any_name_is_refused() {
    let scratch = Scratch::new();
    scratch.json("book generate --count 4 --out b.pgn");
    let book = scratch.read("b.pgn");
    std::os::unix::fs::symlink("b.pgn", scratch.path("soft")).unwrap();
    fs::hard_link(scratch.path("b.pgn"), scratch.path("hard")).unwrap();
    scratch.write("positions.toml", "[play]\npositions = 'b.pgn'");
    let game = "eval match --a random --b random --games 2";
    for line in [
        &format!("{game} --book b.pgn --pgn b.pgn"),
        &format!("{game} --book soft --pgn ./b.pgn"),
        &format!("{game} --book b.pgn --pgn hard"),
        "pairs --count 1 --positions b.pgn --out b.pgn",
        "pairs --count 1 --set play.positions=b.pgn --out b.pgn",
        "pairs --count 1 --config positions.toml --out b.pgn",
        "pairs --count 1 --config positions.toml --out positions.toml",
    ] {
        scratch.refuses(line, "which it would overwrite");
    }
    assert_eq!(scratch.read("b.pgn"), book);
    scratch.json(&format!("{game} --book b.pgn --pgn games.pgn"));
    scratch.json(&format!("{game} --book b.pgn --pgn games.pgn"));
}

#[test]
fn an_output_that_belongs_to_a_run_is_refused_and_one_beside_it_is_not() {
    let scratch = Scratch::trained();
    std::os::unix::fs::symlink("run/checkpoints", scratch.path("link")).unwrap();
    for out in [
        "run/checkpoints/30/model.safetensors",
        "run/checkpoints/99/model.safetensors",
        "link/30/model.safetensors",
        "new/../run/config.toml",
        "run/metrics.jsonl",
    ] {
        scratch
            .refuses(&format!("checkpoints pull run@reference --out {out}"), "belongs to the run");
    }
    scratch.refuses("env tasks --count 1 --out run/evaluations.jsonl", "belongs to the run");
    assert_eq!(scratch.json("checkpoints show run@30")["step"], 30);
    scratch.json("checkpoints pull run@best --out run/best.safetensors");
    let line =
        "eval match --a run/best.safetensors --b random --games 2 --pgn run/best.safetensors";
    scratch.refuses(line, "which it would overwrite");
}
