//! `outply eval weaknesses`.

use serde_json::Value;

use crate::rig::*;

fn loss(report: &Value) -> f64 {
    assert_eq!(report["phases"][0]["name"], "opening");
    number(&report["phases"][0]["centipawns_lost"])
}

#[test]
fn a_strong_engine_loses_little_and_wins_its_endings_and_random_moves_do_neither() {
    let scratch = Scratch::new();
    let strong = scratch.json("eval weaknesses --player stockfish:depth=8 --games 4 --depth 4");
    let weak = scratch.json("eval weaknesses --player random --games 10 --depth 4 --pgn worst.pgn");
    assert!(loss(&strong) < 50.0 && loss(&weak) > 100.0, "{strong} {weak}");
    let queen = |report: &Value| {
        ["name", "games", "won"].map(|key| report["endings"][0][key].to_string()).join(" ")
    };
    assert_eq!([queen(&strong), queen(&weak)], ["\"queen\" 2 2", "\"queen\" 5 0"]);

    // Another program finds each worst move legal in its position.
    let checked = scratch.text(&mut scratch.program("pgn-extract", "--quiet -Wuci worst.pgn"));
    assert_eq!(checked.matches("[FEN ").count(), 10);
    let worst = &weak["worst"][0];
    assert!(
        checked.contains(worst["fen"].as_str().unwrap())
            && number(&worst["centipawns_lost"]) >= 300.0
    );
}

#[test]
fn the_card_of_a_runs_checkpoint_carries_the_report() {
    let scratch = Scratch::trained();
    let report = scratch.json("eval weaknesses --player run@latest --games 2 --depth 1");
    assert_eq!(
        scratch.json("checkpoints show run@latest")["weaknesses"]["phases"],
        report["phases"]
    );
    scratch.json("checkpoints pull run@latest --out model");
    assert!(scratch.read("model.md").contains("% won against a bare king"));
    assert!(scratch.json("checkpoints show run@reference")["weaknesses"].is_null());
}

#[test]
fn a_report_and_an_identity_of_format_1_are_read() {
    let scratch = Scratch::trained();
    let fixture =
        |name: &str| std::fs::read_to_string(project("cli/tests/fixtures").join(name)).unwrap();
    scratch.write("run/checkpoints/30/weaknesses.json", fixture("weaknesses-format-1.json"));
    scratch.write("run/run.json", fixture("run-json-format-1.json"));
    assert!(
        scratch
            .text(&mut scratch.command("checkpoints show run@30"))
            .contains("% won against a bare king")
    );
    assert!(
        fixture("run-json-format-1.json")
            .contains(&outply_run::store::Run::open(&scratch.path("run")).unwrap().id().unwrap())
    );
}
