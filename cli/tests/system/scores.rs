//! Recording scores, and training on stored ones.

use outply_run::scores::{RowKind, Rows, ScoredRow, files_of};
use serde_json::{Value, json};

use crate::rig::*;

const RECORD: &str = "train --run run --set record.scores=true --set grpo.groups_per_step=64 --set warm_start.fraction=0.5 \
    --set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";

fn read(scratch: &Scratch, libraries: &str) -> Value {
    serde_json::from_str(
        &scratch.text(&mut scratch.python("read_scores.py", &format!("run {libraries}"))),
    )
    .unwrap()
}

#[test]
fn what_a_run_records_is_legal_chess_and_trains_another_without_an_engine() {
    let scratch = Scratch::new();
    let ended = scratch.json(&format!("{RECORD} --steps 120"));
    let read = read(&scratch, "");
    assert!(
        number(&read["group"]) >= number(&ended["groups"])
            && number(&read["position"]) >= 60.0 * 128.0,
        "{read}"
    );
    assert_eq!(read["depths"], json!({ "group": [1, 4], "position": [1] }));

    // `read_scores.py` has also written the rows again, as pandas does.
    for (run, scores) in [("second", "run"), ("third", "rewritten.parquet")] {
        let line =
            format!("pretrain --run {run} --scores {scores} --steps 100 --engine /no/such/engine");
        let held_out = &scratch.json(&line)["held_out"]["all"];
        assert!(
            number(&held_out["engine_agreement"]) > 2.0 * number(&held_out["chance"]),
            "{held_out}"
        );
    }
    assert!(
        scratch.lines("second/metrics.jsonl").iter().all(|row| row["phase"] == "stored_scores")
    );

    let small = "--config small.toml --scores run --steps 20 --set warm_start.fraction=0.5";
    for (share, stored, fresh) in [(1.0, 80, 0), (0.75, 60, 20)] {
        scratch.json(&format!(
            "train {small} --run {share} --set data.scores_share={share} --set warm_start.reuse=1"
        ));
        let progress =
            &scratch.json(&format!("checkpoints show {share}@latest"))["manifest"]["progress"];
        assert!(
            progress["examples"] == stored
                && progress["warm_start_positions"] == fresh
                && progress["groups"] != 0,
            "{progress}"
        );
    }
}

#[test]
#[ignore = "needs Polars and DuckDB, and takes half a minute"]
fn the_files_are_whole_after_a_kill_and_every_library_reads_them() {
    let scratch = Scratch::new();
    let killed = scratch.start(&format!("{RECORD} --minutes 10 --set warm_start.fraction=0.01"));
    eventually("a file", || scratch.path("run/scores/000001.parquet").exists().then_some(()));
    drop(killed);
    let read = read(&scratch, "polars duckdb");
    assert!(
        read["polars"] == read["rows"] && read["duckdb"] == read["rows"] && read["rows"] != 0,
        "{read}"
    );
}

#[test]
fn the_first_format_is_read_and_what_is_not_scores_is_named() {
    let scratch = Scratch::new();
    let fixture = project("cli/tests/fixtures/scores-format-1.parquet");
    assert_eq!(
        scratch.json(&format!("pretrain --run old --scores {} --steps 2", fixture.display()))["steps"],
        2
    );
    scratch.write("cut.parquet", &std::fs::read(&fixture).unwrap()[..500]);
    scratch.write("games.pgn", "1. e4 *\n");
    for (scores, cause) in [
        ("old", "record.scores=true"),
        ("cut.parquet", "cut.parquet"),
        ("games.pgn", "holds PGN games"),
    ] {
        scratch.refuses(&format!("pretrain --run new --scores {scores}"), cause);
    }
    scratch.refuses("train --init old@latest --scores cut.parquet", "this run has none");
    assert!(!scratch.path("new").exists());
}

#[test]
fn lichess_evaluations_of_one_line_are_labels_and_pairs() {
    // Each label is the position's first legal capture, which is a habit that can be learnt.
    let (scratch, mut text) = (Scratch::new(), String::new());
    for game in outply_chess::Openings::new(1).take(4000) {
        if let Some(&capture) = game.legal_moves().iter().find(|played| played.is_capture()) {
            let pvs = json!([{ "cp": 20, "line": outply_chess::uci(capture) }]);
            text += &format!(
                "{}\n",
                json!({ "fen": game.fen(), "evals": [{ "depth": 30, "pvs": pvs }] })
            );
        }
    }
    scratch.write("evals.jsonl", text);
    let learnt = scratch.json("pretrain --run run --games evals.jsonl --steps 60");
    assert!(number(&learnt["top1"]) > 0.5, "{learnt}");

    assert_eq!(
        scratch.json("pairs --evals evals.jsonl --count 100 --out pairs.jsonl")["pairs"],
        100
    );
    assert!(
        scratch
            .lines("pairs.jsonl")
            .iter()
            .all(|pair| pair["chosen"] != pair["rejected"] && pair["chosen_cp"].is_null())
    );
    let mut strict =
        scratch.start("pairs --evals evals.jsonl --count 100 --min-gap 50 --out none.jsonl");
    assert!(strict.json()["pairs"] == 0 && strict.log().contains("leave out --min-gap"));
}

fn with_tables() -> Scratch {
    let scratch = Scratch::new();
    let fixture = project("cli/tests/fixtures/scores-format-1.parquet");
    scratch.text(&mut scratch.python("write_tables.py", fixture.to_str().unwrap()));
    scratch
}

fn rows(scratch: &Scratch, name: &str) -> Vec<ScoredRow> {
    let files = files_of(&scratch.path(name)).unwrap();
    let mut rows: Vec<_> =
        files.iter().flat_map(|file| Rows::open(file).unwrap()).map(Result::unwrap).collect();
    rows.sort_by_key(|row| row.kind as u8);
    rows
}

#[test]
fn scores_read_the_same_however_they_are_stored_and_other_units_are_refused() {
    let scratch = with_tables();
    let plain = rows(&scratch, "plain.parquet");
    assert!(plain[0].kind == RowKind::Position && plain[plain.len() - 1].kind == RowKind::Group);
    for name in ["decimal-bytes", "decimal-integers", "gzip", "zstd", "lz4", "brotli"] {
        assert!(rows(&scratch, &format!("{name}.parquet")) == plain, "{name}");
    }
    assert!(rows(&scratch, "hive") == plain);
    assert!(rows(&scratch, "half.parquet") == rows(&scratch, "rounded.parquet"));
    for (name, unit) in [("pawns", "pawns"), ("chances", "probabilities")] {
        let cause = format!("not centipawns, and look like {unit}");
        scratch.refuses(&format!("pretrain --run run --scores {name}.parquet"), &cause);
    }
}

#[test]
fn lichesss_tables_are_read_from_parquet() {
    let scratch = with_tables();
    for name in ["evaluations.parquet", "evaluations-pandas.parquet", "evaluations-decimal.parquet"]
    {
        let read: Vec<_> =
            rows(&scratch, name).into_iter().map(|row| json!([row.moves, row.scores])).collect();
        assert_eq!(
            json!(read),
            json!([[["c7c5", "g7g5"], [-25, -160]], [["d1d8", "g1f1"], [10_000, 600]]])
        );
    }
    let bad = scratch.json("data inspect evaluations-bad.parquet");
    assert!(bad["records"] == 1 && bad["problems"][0]["line"] == 4, "{bad}");
    scratch.refuses("data inspect evaluations-shuffled.parquet", "sort the table by `fen`");
    scratch.refuses("data inspect plain.parquet", "--scores");

    let puzzles =
        outply_chess::formats::PuzzleReader::open(&scratch.path("puzzles.parquet")).unwrap();
    let read: Vec<_> =
        puzzles.map(Result::unwrap).map(|it| json!([it.id, it.rating, it.themes])).collect();
    assert_eq!(json!(read), json!([["a", 600, ["mateIn1", "backRankMate"]], ["#b", 1900, []]]));
}
