//! `outply train`, from start to end, and cut short.

use std::collections::BTreeSet;
use std::time::Duration;

use outply_actor::Actor;
use outply_chess::Game;
use outply_model::{Compute, Policy};
use outply_proto::Remote;
use outply_uci::{Pool, find_stockfish};
use rustix::process::Signal;
use tokio_util::sync::CancellationToken;

use crate::rig::*;

#[test]
fn a_run_ends_with_its_last_checkpoint_evaluated_and_a_final_match() {
    let scratch = Scratch::new();
    let summary = scratch.json("train --config small.toml --steps 40 --actors 2");
    assert_eq!(
        (&summary["steps"], &summary["reference"], &summary["match"]["games"]),
        (&40.into(), &17.into(), &8.into())
    );
    let trained = number(&summary["groups"]) - number(&summary["flat_groups"]);
    assert_eq!(trained, 16.0 * (40.0 - 17.0), "every GRPO step has grpo.groups_per_step groups");
    let run = summary["run"].as_str().unwrap();
    assert!(run.starts_with("runs/") && !scratch.path(run).join("endpoints.json").exists());
    let listed = scratch.json(&format!("checkpoints list {run}"));
    let last = items(&listed["checkpoints"]).last().unwrap();
    assert!(last["step"] == 40 && last["evaluation"]["games"].is_u64(), "{last}");
    assert_eq!(scratch.json(&format!("checkpoints show {run}@best"))["step"], summary["best"]);
}

const MATES_IN_ONE: [&str; 4] = [
    "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1",
    "k7/8/1K6/8/8/8/8/7R w - - 0 1",
    "3r2k1/8/8/8/8/8/5PPP/6K1 b - - 0 1",
    "7k/8/5KQ1/8/8/8/8/8 w - - 0 1",
];

#[test]
fn grpo_raises_the_chance_of_the_best_rewarded_move_in_fixed_positions() {
    learns_to_mate_in_one("grpo");
}

#[test]
fn so_does_rloo_and_an_unknown_objective_is_refused_with_the_known_ones() {
    learns_to_mate_in_one("rloo");
    let scratch = Scratch::new();
    scratch.refuses("train --run run --set grpo.objective=ppo", "must be one of grpo, rloo");
    scratch.refuses("train --dry-run --set grpo.objective=ppo", "must be one of grpo, rloo");
    assert!(!scratch.path("run").exists());
}

fn learns_to_mate_in_one(objective: &str) {
    let scratch = Scratch::new();
    scratch.write("mates.fen", MATES_IN_ONE.join("\n"));
    scratch.json(&format!(
        "train --config small.toml --run run --steps 120 --seed 3 --positions mates.fen --set play.max_plies=1 \
         --set warm_start.fraction=0 --set grpo.learning_rate=0.003 --set grpo.keep_flat=true \
         --set checkpoint.every_steps=500 --set grpo.objective={objective}",
    ));
    let chance_of_mate = |step: u64| {
        let file =
            std::fs::read(scratch.path(&format!("run/checkpoints/{step}/model.safetensors")))
                .unwrap();
        let policy = Policy::from_safetensors(&file, Compute::cpu()).unwrap();
        let chance = |fen| {
            let game = Game::from_fen(fen).unwrap();
            let weights: Vec<f32> =
                policy.logits(&[&game]).unwrap()[0].iter().map(|logit| logit.exp()).collect();
            let mating =
                game.legal_moves().iter().zip(&weights).filter(|(played, _)| game.mates(**played));
            mating.map(|(_, weight)| weight).sum::<f32>() / weights.iter().sum::<f32>()
        };
        MATES_IN_ONE.into_iter().map(chance).sum::<f32>() / 4.0
    };
    let (before, after) = (chance_of_mate(0), chance_of_mate(120));
    assert!(before < 0.2 && after > 0.6, "{before} before, {after} after");
}

#[test]
fn the_ratio_is_one_at_lag_zero_whatever_the_sampling() {
    for sampling in [
        "play.top_k=0",
        "play.top_k=5 --set play.temperature=0.7",
        "play.legal_mask=false --set model.design=attention --set grpo.keep_flat=true",
    ] {
        let scratch = Scratch::new();
        scratch.json(&format!("train --config small.toml --run run --steps 16 --set model.precision=fp32 --set grpo.max_lag=0 --set {sampling}"));
        let rows: Vec<_> = scratch
            .lines("run/metrics.jsonl")
            .into_iter()
            .filter(|row| row["phase"] == "grpo")
            .collect();
        assert!(!rows.is_empty());
        assert!(
            rows.iter()
                .all(|row| number(&row["ratio_error"]) < 1e-4 && row["policy_lag_steps"] == 0.0),
            "{sampling}: {rows:?}"
        );
    }
}

#[test]
fn actors_play_only_the_weights_of_every_fourth_step_if_those_are_all_that_is_published() {
    let scratch = Scratch::new();
    let _learner = scratch.start(
        "learner --config small.toml --run run --steps 100000 --set warm_start.fraction=0 \
         --set grpo.publish_every_steps=4",
    );
    let (stop, mut versions) = (CancellationToken::new(), BTreeSet::new());
    let mut observer = |batch: &outply_proto::wire::Batch| {
        versions.insert(batch.version);
        if versions.len() >= 4 {
            stop.cancel();
        }
    };
    let pool = Pool::start(&find_stockfish(None).unwrap(), 1).unwrap();
    let device = outply_model::DeviceChoice::Cpu;
    let actor = Actor { name: "watched".into(), pool: &pool, device, observer: &mut observer };
    let learner = Remote::new(&scratch.endpoints("run").0, None, None, stop.clone()).unwrap();
    actor.run(&learner, Duration::from_secs(60)).unwrap();
    assert!(versions.len() >= 4 && versions.iter().all(|step| step % 4 == 0), "{versions:?}");
}

#[test]
fn a_step_that_was_saved_before_it_became_the_reference_keeps_its_number_and_weights() {
    let scratch = Scratch::new();
    let line = "train --config small.toml --run run";
    let mut first = scratch.start(&format!("{line} --steps 100000"));
    scratch.await_step("run", 3);
    first.signal_group(Signal::INT);
    let step = first.json()["steps"].take();
    let saved = scratch.json("checkpoints show run@latest")["sha256"].take();
    // With its total lowered to the steps already taken, the warm start is over.
    let summary = scratch.json(&format!("{line} --steps {step}"));
    assert_eq!((&summary["steps"], &summary["reference"]), (&step, &step));
    assert_eq!(scratch.json("checkpoints show run@reference")["sha256"], saved);
}

#[test]
fn a_roles_own_error_reaches_the_user() {
    let scratch = Scratch::new();
    scratch.refuses(
        "train --config small.toml --run run --engine /bin/true",
        "check that it is a UCI engine",
    );
    scratch.write("empty.epd", "\n");
    scratch.refuses("train --config small.toml --run other --book empty.epd", "empty.epd");
    assert!(!scratch.path("other").exists());
}

#[test]
fn the_ladder_and_puzzles_can_judge_each_checkpoint() {
    let scratch = Scratch::new();
    scratch.write("puzzles.csv", crate::ratings::PUZZLES);
    scratch.json("train --config small.toml --run run --steps 1 --set evaluation.puzzles=puzzles.csv --set evaluation.ladder_games=2");
    let shown = scratch.json("checkpoints show run@latest");
    assert_eq!(shown["puzzles"]["puzzles"], 3);
    assert!(number(&shown["ladder"]["elo"]) < 1350.0, "{shown}");
}

#[test]
fn bench_measures_the_pipeline_and_the_intake() {
    let measured = Scratch::new().json("bench --seconds 1 --config small.toml --replay 8");
    assert!(
        number(&measured["groups_per_second"]) > 0.0 && number(&measured["engine_limit"]) > 0.0
    );
    assert!(
        number(&measured["flat_fraction"]) < 1.0 && number(&measured["replay"]["fewest"]) > 0.0,
        "{measured}"
    );
}

#[test]
#[ignore = "reads ../shared/data"]
fn real_games_and_a_real_book_train_and_evaluate() {
    let data = project("../shared/data").display().to_string();
    let line = format!(
        "train --config small.toml --steps 30 --positions {data}/games/masters_00.pgn.zst --book {data}/books/UHO_4060_v4.epd.zst"
    );
    assert_eq!(Scratch::new().json(&line)["match"]["games"], 8);
}

/// Starts `outply` under a limit of the shell's `ulimit`.
fn limited(scratch: &Scratch, limit: &str, line: &str) -> Process {
    let script = format!("ulimit {limit} && exec \"$0\" {line} --json");
    scratch.spawn(scratch.program("sh", "-c").args([script.as_str(), OUTPLY]))
}

#[test]
fn a_learner_takes_more_connections_than_the_soft_limit_of_open_files() {
    let scratch = Scratch::new();
    let measured =
        limited(&scratch, "-Sn 64", "bench --seconds 0.5 --config small.toml --replay 64").json();
    assert!(number(&measured["replay"]["fewest"]) > 0.0, "{measured}");
}

#[test]
fn a_network_too_large_for_the_memory_is_an_error_with_a_remedy() {
    let scratch = Scratch::new();
    let mut process = limited(
        &scratch,
        "-d 1200000",
        "bench --learner-only --device cpu --set model.design=graph --set model.size=large",
    );
    process.fails(1, "choose a smaller model.size");
    assert!(!process.log().contains("panicked"), "{}", process.log());
}

#[test]
fn a_network_that_no_allocation_can_hold_is_an_error_too() {
    let scratch = Scratch::new();
    let line = "learner --run run --device cpu --set model.design=graph --set model.size=large --set model.layers=64";
    let mut process = limited(&scratch, "-d 600000", line);
    assert_ne!(process.status(), None, "{}", process.log());
    assert!(process.log().contains("choose a smaller model.size"), "{}", process.log());
    assert!(process.printed().starts_with("{\"error\":"));
}

#[test]
fn a_network_larger_than_the_machine_is_refused_before_the_run_is_made() {
    let scratch = Scratch::new();
    let size = "--set model.design=graph --set model.layers=64 --set model.width=2048 --set model.mlp_ratio=8";
    scratch.refuses(&format!("train --run run --device cpu {size}"), "GB of memory");
    assert!(!scratch.path("run").exists());
}

#[test]
fn groups_that_are_all_flat_get_a_warning_and_the_run_saves_before_it_stops() {
    let scratch = Scratch::new();
    let rewards = "--set reward.quality=0 --set reward.mate=0 --set reward.repetition=0";
    let mut train = scratch.start(&format!(
        "train --run run --steps 100 --set warm_start.fraction=0.05 --set grpo.ranking=0 {rewards}"
    ));
    train.fails(1, "nothing is left to learn from");
    assert!(train.log().contains("warning: the last 1000 groups were all flat"), "{}", train.log());
    assert_eq!(scratch.json("checkpoints show run@latest")["step"], 5);
}
