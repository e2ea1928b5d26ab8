//! The default policy, through every role and method.

use outply_chess::Game;
use outply_model::{Compute, Policy};
use serde_json::json;

use crate::rig::*;

const SHORT_MATCHES: &str =
    "--set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";

/// Its table has an arbitrary number for each fact and zeros elsewhere, so that it compresses well.
fn model_of_format(format: u32) -> Vec<u8> {
    let packed = project(&format!("cli/tests/fixtures/policy-format-{format}.safetensors.zst"));
    zstd::decode_all(&std::fs::read(packed).unwrap()[..]).unwrap()
}

#[test]
fn a_default_run_learns_to_beat_a_random_player_and_resumes() {
    let scratch = Scratch::new();
    let line = format!("train --run run --set warm_start.fraction=0.25 {SHORT_MATCHES}");
    let summary = scratch.json(&format!("{line} --steps 60"));
    assert_eq!(summary["rejected_groups"], 0);
    assert!(number(&summary["flat_groups"]) < 0.1 * number(&summary["groups"]), "{summary}");
    let shown = scratch.json("checkpoints show run@latest");
    assert_eq!(shown["design"], "sparse");
    let played = scratch.json("eval match --a run@latest --b random --games 1000");
    assert!(number(&played["wins"]) > 700.0 && number(&played["losses"]) < 10.0, "{played}");
    assert_eq!(scratch.json("train --run run --steps 62")["steps"], 62);
}

#[test]
fn the_ratio_of_distinct_moves_is_one_at_lag_zero_and_each_group_is_reused_as_set() {
    let common = format!(
        "train --steps 12 --set warm_start.fraction=0 --set grpo.groups_per_step=32 {SHORT_MATCHES}"
    );
    let on_policy = "--set grpo.reuse=1 --set grpo.max_lag=0";
    for (sampling, limit) in [
        ("play.temperature=0.7 --set model.precision=fp32", 1e-5),
        ("play.top_k=12 --set model.precision=fp32", 1e-5),
        // By default actors get weights rounded to fp16, which moves the ratio by about 1e-4.
        ("play.temperature=0.7", 1e-3),
    ] {
        let scratch = Scratch::new();
        scratch.json(&format!("{common} --run run {on_policy} --set {sampling}"));
        let rows = scratch.lines("run/metrics.jsonl");
        let errors: Vec<_> = rows.iter().filter_map(|row| row["ratio_error"].as_f64()).collect();
        assert!(!errors.is_empty() && errors.iter().all(|&error| error < limit), "{errors:?}");
    }
    let reused = Scratch::new().json(&format!("{common} --set grpo.reuse=3"));
    assert_eq!(number(&reused["groups"]) - number(&reused["flat_groups"]), 4.0 * 32.0);
}

#[test]
fn the_last_part_of_grpo_is_scored_by_a_deeper_search() {
    let scratch = Scratch::new();
    let stockfish = outply_uci::find_stockfish(None).unwrap();
    scratch.write("engine", format!("#!/bin/sh\ntee -a input | {}\n", stockfish.display()));
    scratch.text(&mut scratch.program("chmod", "+x engine"));
    scratch.json(&format!(
        "train --steps 8 --engine ./engine --set warm_start.fraction=0 --set grpo.groups_per_step=8 \
         --set grpo.max_lag=0 --set scoring.late_fraction=0.5 --set scoring.late_depth=2 {SHORT_MATCHES}"
    ));
    let input = scratch.read("input");
    let mut depths: Vec<_> = input
        .lines()
        .filter_map(|line| line.strip_prefix("go depth ")?.split(' ').next())
        .collect();
    depths.dedup();
    assert_eq!(depths, ["1", "3"]);
}

#[test]
fn dpo_a_reward_model_and_grpo_against_it_work_on_the_sparse_design() {
    let scratch = Scratch::new();
    scratch.json("pretrain --run base --steps 1");
    scratch.json("pairs --policy base@latest --count 3000 --min-gap 200 --out pairs.jsonl");
    let common = format!("--init base@latest {SHORT_MATCHES}");
    let dpo = scratch
        .json(&format!("dpo {common} --pairs pairs.jsonl --run dpo --set dpo.learning_rate=0.003"));
    let before = number(&dpo["held_out"]["all"]["reference_accuracy"]);
    assert!(number(&dpo["accuracy"]) > before + 0.1, "{dpo}");
    let model = scratch.json(&format!("reward-model {common} --pairs pairs.jsonl --run model"));
    assert!(number(&model["accuracy"]) > 0.7, "{model}");
    let against = "--set scoring.reward_model=model@latest";
    let grpo = scratch.json(&format!("train {common} --run grpo --steps 4 {against}"));
    assert!(grpo["steps"] == 4 && grpo["rejected_groups"] == 0, "{grpo}");
}

#[test]
fn the_design_follows_the_settings_or_the_first_weights_and_brings_its_defaults() {
    let scratch = Scratch::new();
    let graph = project("cli/tests/fixtures/policy-format-2.safetensors");
    scratch.write("sparse.safetensors", model_of_format(3));
    scratch.text(
        scratch.program("cp", "-r").arg(project("cli/tests/fixtures/run-format-1")).arg("old"),
    );
    for (flags, design, distinct) in [
        (String::new(), "sparse", true),
        ("--config plain".into(), "sparse", false),
        ("--set model.design=sparse --set model.width=128".into(), "sparse", true),
        ("--config hour --init sparse.safetensors".into(), "sparse", true),
        ("--set model.design=graph".into(), "graph", false),
        ("--set model.width=128".into(), "sparse", true),
        ("--set model.design=deep".into(), "deep", true),
        (format!("--init {}", graph.display()), "graph", false),
        ("--run old".into(), "attention", false),
    ] {
        let config = &scratch.json(&format!("train --dry-run {flags}"))["config"];
        let found = [&config["model"]["design"], &config["grpo"]["distinct"]];
        assert_eq!(found, [&json!(design), &json!(distinct)], "{flags}");
    }
    for (flags, table, key, expected) in [
        ("--set scoring.depth=2", "scoring", "late_fraction", json!(0.72)),
        ("--set scoring.reward_model=judge", "grpo", "shaping", json!(false)),
        ("--set scoring.reward_model=judge", "grpo", "value", json!(0.0)),
        ("--set grpo.reward=no-repetition", "grpo", "ranking", json!(0.0)),
    ] {
        let config = &scratch.json(&format!("train --dry-run {flags}"))["config"];
        assert_eq!(config[table][key], expected, "{flags}");
    }
    scratch.write("printed.toml", scratch.text(&mut scratch.command("train --dry-run")));
    let [printed, default] = ["--config printed.toml", ""]
        .map(|flags| scratch.json(&format!("train --dry-run {flags}"))["config"].take());
    assert_eq!(printed, default);
    let sparse_with = "train --dry-run --set model.design=sparse --set";
    scratch.refuses(&format!("{sparse_with} model.layers=2"), "sized only by model.width");
    scratch.refuses(&format!("{sparse_with} model.width=96"), "a multiple of 64");
}

/// A change to a fact or to the table's layout would silently change what stored models play.
#[test]
fn a_model_of_each_version_gives_the_logits_that_it_gave_when_it_was_written() {
    for (format, compute) in [3, 4].into_iter().flat_map(|format| {
        [Compute::cpu(), Compute::cpu().without_kernels()].map(|compute| (format, compute))
    }) {
        let policy = Policy::from_safetensors(&model_of_format(format), compute).unwrap();
        let stored = project(&format!("cli/tests/fixtures/policy-format-{format}.jsonl"));
        let stored = std::fs::read_to_string(stored).unwrap();
        assert!(stored.lines().count() > 20);
        for line in stored.lines() {
            let case: serde_json::Value = serde_json::from_str(line).unwrap();
            let game = Game::from_fen(case["fen"].as_str().unwrap()).unwrap();
            for (&played, logit) in
                game.legal_moves().iter().zip(&policy.logits(&[&game]).unwrap()[0])
            {
                let expected = number(&case["logits"][outply_chess::uci(played)]);
                assert!((f64::from(*logit) - expected).abs() < 2e-3, "{played} in {}", game.fen());
            }
        }
    }
}

#[test]
fn a_network_of_version_1_keeps_its_version_and_only_version_2_learns_values() {
    let scratch = Scratch::new();
    scratch.write("old.safetensors", model_of_format(3));
    let line = format!("train --set grpo.groups_per_step=64 {SHORT_MATCHES}");
    for steps in [2, 4] {
        scratch.json(&format!("{line} --run old --init old.safetensors --steps {steps}"));
    }
    assert_eq!(scratch.json("checkpoints show old@latest")["version"], 1);
    scratch
        .refuses("train --dry-run --init old.safetensors --set grpo.value=1", "needs a value head");
    scratch.refuses("train --dry-run --set model.version=3", "sparse has 1 to 2");

    // The first release of the design had neither key.
    let stored = scratch.read("old/config.toml");
    scratch
        .write("old/config.toml", stored.replace("version = 1\n", "").replace("value = 3.0\n", ""));
    assert_ne!(scratch.read("old/config.toml"), stored);
    assert_eq!(scratch.json("train --run old --steps 6")["steps"], 6);

    scratch.json(&format!("{line} --run new --steps 4 --set warm_start.fraction=0"));
    let has_term = |run| scratch.read(&format!("{run}/metrics.jsonl")).contains("value_loss");
    assert_eq!(["old", "new"].map(has_term), [false, true]);
    for (version, run) in [(1, "old"), (2, "new")] {
        let script = format!(
            r#"echo '{{"fen": "7k/8/8/8/8/8/8/K6R b - - 0 1"}}' | "$0" features --facts {version}"#
        );
        let printed = scratch.text(scratch.program("sh", "-c").args([&script, OUTPLY]));
        let answer: serde_json::Value = serde_json::from_str(&printed).unwrap();
        let last = items(&answer["rows"]).iter().map(number).fold(0.0, f64::max);
        assert_eq!(last < outply_model::facts::rows(1) as f64, run == "old");
    }
}

#[test]
fn features_answers_each_line_and_names_a_bad_one() {
    let scratch = Scratch::new();
    let good = r#"{"fen": "7k/8/8/8/8/8/8/K6R b - - 0 1", "moves": []}"#;
    scratch.write("lines", format!("\u{feff}{good}\r\n\r\n{}\n", good.replace("[]", "[\"h8h7\"]")));
    let mut process =
        scratch.spawn(scratch.program("sh", "-c").args(["\"$0\" features <lines >out", OUTPLY]));
    assert_eq!(process.status(), Some(2));
    assert!(process.log().contains("line 3: h8h7 is not legal"), "{}", process.log());
    let answers = scratch.lines("out");
    let mut moves: Vec<_> =
        items(&answers[0]["moves"]).iter().map(|each| each["uci"].to_string()).collect();
    moves.sort();
    assert_eq!((answers.len(), moves.concat()), (1, r#""h8g7""h8g8""#.into()));
}
