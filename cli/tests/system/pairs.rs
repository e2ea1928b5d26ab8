//! `outply pairs`, and the file that it writes.

use serde_json::json;

use crate::rig::*;

#[test]
fn evaluations_give_pairs_for_the_mover_with_standard_castling() {
    let scratch = Scratch::new();
    let record = |fen: &str, searches| format!("{}\n", json!({ "fen": fen, "evals": searches }));
    let (black, white) = ("r3k2r/8/8/8/8/8/8/R3K2R b KQkq -", "r3k2r/8/8/8/8/8/8/R3K2R w KQkq -");
    let lines = [
        // The deepest search has one line, so the next decides. Scores are White's.
        record(
            black,
            json!([
                { "depth": 30, "pvs": [{ "cp": -500, "line": "a8a1" }] },
                { "depth": 20, "pvs": [{ "cp": -90, "line": "e8h8" }, { "cp": -20, "line": "a8b8" }, { "mate": 3, "line": "e8d7" }] },
            ]),
        ),
        record(
            white,
            json!([{ "depth": 9, "pvs": [{ "cp": 30, "line": "e1h1" }, { "cp": 0, "line": "a1b1" }] }]),
        ),
        record(white, json!([{ "depth": 9, "pvs": [{ "cp": 30, "line": "e1h1" }] }])),
        record(
            white,
            json!([{ "depth": 9, "pvs": [{ "cp": 300, "line": "e1h1" }, { "cp": 0, "line": "a1b2" }] }]),
        ),
    ];
    scratch.write("evals.jsonl", lines.concat());
    let made = scratch.json("pairs --evals evals.jsonl --count 9 --min-gap 50 --out pairs.jsonl");
    assert_eq!((&made["pairs"], &made["dropped"]), (&json!(1), &json!(3)));
    assert_eq!(
        made["dropped_by_reason"],
        json!({ "gap too small": 1, "one move": 1, "unreadable": 1 })
    );
    let pair = &scratch.lines("pairs.jsonl")[0];
    assert_eq!((&pair["chosen"], &pair["rejected"]), (&json!("e8g8"), &json!("e8d7")));
    assert_eq!((number(&pair["chosen_cp"]), number(&pair["rejected_cp"])), (90.0, -10_000.0));
    scratch.refuses("pairs --evals evals.jsonl --count 1 --out evals.jsonl", "is the input");
    scratch
        .refuses("pairs --evals pairs.jsonl --count 1 --out more.jsonl", "holds preference pairs");
}

#[test]
fn sampled_pairs_keep_the_gap_repeat_with_their_seed_and_read_back() {
    let scratch = Scratch::trained();
    for (source, name) in [("--policy run@latest", "a"), ("--policy run@latest", "b"), ("", "c")] {
        assert_eq!(
            scratch.json(&format!("pairs {source} --count 200 --min-gap 80 --out {name}"))["pairs"],
            200
        );
        assert!(
            scratch
                .lines(name)
                .iter()
                .all(|pair| number(&pair["chosen_cp"]) - number(&pair["rejected_cp"]) >= 80.0)
        );
        let read = scratch.json(&format!("data inspect {name}"));
        assert!(
            read["kind"] == "pairs" && read["records"] == 200 && read["skipped"] == 0,
            "{read}"
        );
    }
    assert!(scratch.read("a") == scratch.read("b") && scratch.read("a").contains("\"history\""));

    // The file runs out: a position is used once, and the engine takes the queen.
    scratch.write("one.epd", "4k3/pp6/8/3q4/4P3/8/PP6/R3K3 w - -\n");
    assert_eq!(scratch.json("pairs --positions one.epd --count 5 --out d")["pairs"], 1);
    assert_eq!(scratch.lines("d")[0]["chosen"], "e4d5");
}

#[test]
fn pairs_of_format_1_train_and_bad_rows_are_counted_by_reason() {
    let scratch = Scratch::new();
    let start = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
    let rows = [
        json!({ "format": 1.0, "fen": start, "chosen": "e4", "rejected": "Nh3" }),
        json!({ "fen": start, "chosen": "e2e5", "rejected": "a2a3" }),
        json!({ "fen": start, "chosen": "e4", "rejected": "e2e4" }),
        json!({ "fen": "8/8 w", "chosen": "e2e4", "rejected": "a2a3" }),
        json!({ "fen": start, "chosen": "e2e4", "rejected": "a2a3", "chosen_cp": -5, "rejected_cp": 5 }),
        json!({ "fen": start, "chosen": "e2e4", "rejected": "a2a3", "history": { "fen": start, "moves": "e2e4" } }),
        json!({ "format": 2, "fen": start, "chosen": "e2e4", "rejected": "a2a3" }),
        json!({ "fen": start, "chosen": "e2e4" }),
    ];
    let old = std::fs::read_to_string(project("cli/tests/fixtures/pairs-format-1.jsonl")).unwrap();
    scratch.write(
        "pairs.jsonl",
        format!("\u{feff}{old}\r\n{}", rows.map(|row| format!("{row}\r\n")).concat()),
    );
    let mut process =
        scratch.start("reward-model --config small.toml --pairs pairs.jsonl --run run --steps 2");
    let reasons = [
        "bad move",
        "same move",
        "bad position",
        "bad scores",
        "bad history",
        "newer format",
        "unreadable",
    ];
    assert_eq!(
        process.json()["dropped_by_reason"],
        reasons.map(|why| (why, 1)).into_iter().collect::<serde_json::Value>()
    );
    assert!(process.log().contains("pairs.jsonl:9: skipped: bad move"), "{}", process.log());
    scratch.write("none.jsonl", "{\"fen\": \"x\", \"chosen\": \"e4\", \"rejected\": \"d4\"}\n");
    scratch.refuses("reward-model --pairs none.jsonl --run other", "no usable pair");
    assert!(!scratch.path("other").exists());
}
