//! `pretrain`, `dpo` and `reward-model`, and GRPO against a reward model.

use serde_json::json;

use crate::rig::*;

/// Engine-free games with a habit to learn: each side plays its first legal capture, if it has one.
pub fn write_games(scratch: &Scratch) {
    let mut text = Vec::new();
    for (number, mut game) in outply_chess::Openings::new(1).take(200).enumerate() {
        while game.moves().len() < 40 && game.ending().is_none() {
            let legal = game.legal_moves();
            game.play(*legal.iter().find(|played| played.is_capture()).unwrap_or(&legal[0]));
        }
        let rating = ["2500", "1500", "", "2600"][number % 4];
        let tags = [("WhiteElo", rating), ("BlackElo", "2400")];
        outply_chess::formats::PgnWriter::new(&mut text)
            .write(&game, &tags, outply_chess::shakmaty::Outcome::Unknown, None)
            .unwrap();
    }
    scratch.write("games.pgn", text);
}

#[test]
fn imitation_learns_filters_by_rating_resumes_and_is_a_valid_init() {
    let scratch = Scratch::new();
    write_games(&scratch);
    let line = "pretrain --config small.toml --games games.pgn --min-rating 2000 --set checkpoint.every_steps=40 --run run";
    let first = scratch.json(&format!("{line} --steps 1"));
    assert_eq!(first["dropped_by_reason"], json!({ "rating out of range": 50, "unrated": 50 }));
    let last = scratch.json("pretrain --run run --steps 80");
    assert!(
        last["steps"] == 80 && number(&last["top1"]) > number(&first["top1"]) + 0.2,
        "{first} {last}"
    );
    assert_eq!(
        scratch.json("checkpoints show run@latest")["manifest"]["progress"]["examples"],
        80 * 128
    );
    assert_eq!(
        scratch.json("train --config small.toml --init run@latest --run next --steps 2")["steps"],
        2
    );

    scratch.refuses("train --run run", "was begun by `outply pretrain`");
    scratch.refuses("pretrain --games games.pgn --min-rating 3000 --run none", "no game is left");
    scratch.refuses("pretrain --games small.toml missing.pgn --run none", "small.toml");
}

#[test]
fn the_warm_start_alone_ends_in_a_reference_and_plays_no_match() {
    let scratch = Scratch::new();
    let ended = scratch.json(
        "pretrain --run run --steps 150 --set warm_start.positions_per_step=64 --set checkpoint.every_steps=999",
    );
    assert!(
        ended["reference"] == 150 && ended["groups"] == 0 && ended["match"].is_null(),
        "{ended}"
    );
    // A guess among about 30 legal moves is the engine's best once in 30.
    assert!(number(&ended["top1"]) > 0.15, "{ended}");
    let more = scratch.json("pretrain --init run@latest --run more --steps 10 --set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=8");
    assert!(more["reference"] == 0 && more["match"]["games"] == 8, "{more}");
}

#[test]
fn dpo_and_a_reward_model_learn_held_out_pairs_and_grpo_can_use_the_model() {
    let scratch = Scratch::new();
    scratch.json("pretrain --config small.toml --run base --steps 2");
    scratch.json("pairs --policy base@latest --count 3000 --min-gap 200 --out pairs.jsonl.zst");
    let common = "--config small.toml --init base@latest --pairs pairs.jsonl.zst --set checkpoint.every_steps=999";

    let dpo = scratch.json(&format!("dpo {common} --run dpo --set dpo.learning_rate=0.003"));
    let before = number(&dpo["held_out"]["all"]["reference_accuracy"]);
    assert!(number(&dpo["margin"]) > 0.5 && number(&dpo["accuracy"]) > before + 0.05, "{dpo}");
    assert!(dpo["match"]["games"] == 8 && dpo["dropped"] == 0);

    let model = scratch.json(&format!("reward-model {common} --run model"));
    assert!(
        number(&model["accuracy"]) > 0.7 && items(&model["held_out"]["slices"]).len() == 2,
        "{model}"
    );
    scratch.refuses("eval match --a model@latest --b random --games 2", "this is a reward model");
    scratch.refuses("train --init model@latest --run no", "this is a reward model");
    scratch.refuses("train --set scoring.reward_model=base@latest --run no", "not a reward model");

    scratch.json("train --config small.toml --init base@latest --run grpo --steps 40 --set scoring.reward_model=model@latest");
    let rows = scratch.lines("grpo/metrics.jsonl");
    let audit = rows.iter().find(|row| row["model_centipawns_lost"].is_number()).unwrap();
    assert!(number(&audit["centipawns_lost"]) != number(&audit["model_centipawns_lost"]));
}

#[test]
fn a_killed_run_on_pairs_ends_with_the_same_weights_as_one_left_alone() {
    let scratch = Scratch::new();
    scratch.json("pairs --count 300 --out pairs.jsonl");
    let line = |run| {
        format!(
            "reward-model --config small.toml --pairs pairs.jsonl --steps 400 --set checkpoint.every_steps=20 --run {run}"
        )
    };
    let last_step = || {
        let listing = outply_run::store::Run::open(&scratch.path("killed")).ok()?.list().ok()?;
        listing.entries.last().map(|entry| entry.step)
    };
    let killed = scratch.start(&line("killed"));
    eventually("a checkpoint", last_step);
    drop(killed);
    eventually("the lock to be free", || {
        outply_run::store::Writer::lock(&scratch.path("killed")).ok()
    });
    assert!(last_step().unwrap() < 400, "the kill must interrupt the run");
    let [resumed, whole] = ["killed", "whole"].map(|run| {
        scratch.json(&line(run));
        scratch.json(&format!("checkpoints show {run}@400"))["sha256"].take()
    });
    assert_eq!(resumed, whole);
}

#[test]
fn models_of_format_2_play_and_score() {
    let scratch = Scratch::new();
    let [policy, model] = ["policy", "reward-model"]
        .map(|name| project(&format!("cli/tests/fixtures/{name}-format-2.safetensors")));
    let line = format!(
        "train --config small.toml --run run --steps 2 --init {} --set model.width=8 --set scoring.reward_model={}",
        policy.display(),
        model.display()
    );
    assert_eq!(scratch.json(&line)["match"]["games"], 8);
}

#[test]
#[ignore = "takes a minute"]
fn the_comparison_script_runs_every_method() {
    let scratch = Scratch::trained();
    let printed = scratch.text(&mut scratch.python(
        "../../../scripts/compare_methods.py",
        "--base run@latest --out out --seconds 2 --games 4",
    ));
    assert_eq!(scratch.read("out/table.md").lines().count(), 2 + 8, "{printed}");
    assert!(scratch.read("out/plot.svg").contains("DPO: off-policy"));
}
