//! The inputs in `../shared/cases`, each of which once gave a wrong result.

use outply_chess::{Game, uci};
use serde_json::{Value, json};

use crate::rig::*;

#[test]
#[ignore = "needs ../shared/cases"]
fn each_gives_its_right_result() {
    let (scratch, case) = (Scratch::new(), |name: &str| project("../shared/cases").join(name));
    let inspect = |name: &str| format!("data inspect {}", case(name).display());
    for (name, records, plies, skipped) in [
        ("joined.pgn", 2, 22, 0),
        ("cr-in-tag.pgn", 1, 0, 0),
        ("double-forfeit.pgn", 1, 6, 0),
        ("cut-tag.pgn", 1, 2, 1),
        ("ep-suffix.pgn", 1, 16, 0),
        ("glyphs.pgn", 1, 16, 0),
        ("latin1-half.pgn", 0, 0, 1),
        ("tasks-float.jsonl", 1, 0, 0),
        ("puzzles-spreadsheet.csv", 2, 4, 0),
        ("open/fen-twice.pgn", 1, 3, 0),
        ("open/null-angle.pgn", 1, 9, 0),
    ] {
        let found = scratch.json(&inspect(name));
        assert_eq!(
            json!([found["records"], found["plies"], found["skipped"]]),
            json!([records, plies, skipped]),
            "{name}"
        );
    }
    assert!(scratch.json(&inspect("latin1-half.pgn")).to_string().contains("UTF-8"));
    scratch.refuses(&inspect("pairs-array.json"), "one object on each line");
    assert_eq!(outply_llm_env::Task::read_file(&case("tasks-float.jsonl")).unwrap().len(), 1);
    for line in std::fs::read_to_string(case("replies.jsonl")).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        let game = Game::from_fen(line["fen"].as_str().unwrap()).unwrap();
        assert_eq!(
            line["move"],
            uci(outply_llm_env::read_reply(&game, line["reply"].as_str().unwrap()).unwrap())
        );
    }
}
