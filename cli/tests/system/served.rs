//! Served inference: workers send positions, and the learner's device answers.

use outply_chess::{Game, MoveIndex, Openings};
use outply_model::{Compute, DeviceChoice, Example, Policy, Precision};
use outply_proto::wire::inference_request::Network;
use outply_proto::{MAX_QUERIES, Moves, Remote, wire};
use rustix::process::Signal;
use tonic::Code;

use crate::rig::*;

const SERVED: &str = "--config small.toml --set play.inference=learner";

fn light(scratch: &Scratch, line: &str) -> Process {
    scratch.spawn(&mut scratch.program(light_worker().to_str().unwrap(), &format!("{line} --json")))
}

#[test]
fn light_workers_complete_a_graph_run_with_no_weights_and_outlive_a_killed_learner() {
    let (scratch, port) = (Scratch::new(), free_port());
    let mut workers = ["actor --engines 1", "actor --engines 1", "evaluator"]
        .map(|role| light(&scratch, &format!("{role} --learner http://127.0.0.1:{port}")));
    let line = format!("learner --config small.toml --run run --listen 127.0.0.1:{port}");
    let first = scratch.start(&format!("{line} --steps 1000000 --set warm_start.fraction=0.00001"));
    let metrics = format!("{}/metrics", scratch.endpoints("run").1);
    eventually("a match", || (!scratch.lines("run/evaluations.jsonl").is_empty()).then_some(()));
    let largest_batch = || {
        let rows = scratch.lines("run/metrics.jsonl");
        rows.iter().filter_map(|row| row["served_batch_positions"].as_f64()).fold(0.0, f64::max)
    };
    eventually("requests of 8 to share a batch", || (largest_batch() > 8.0).then_some(()));
    assert_eq!(scratch.metric(&metrics, "outply_weight_bytes_total").unwrap_or(0.0), 0.0);
    drop(first);

    eventually("the lock to be free", || {
        outply_run::store::Writer::lock(&scratch.path("run")).ok()
    });
    let saved = number(&scratch.json("checkpoints show run@latest")["step"]);
    let summary = scratch.json(&format!("{line} --steps {}", saved + 30.0));
    assert!(summary["match"]["games"] == 8 && summary["rejected_groups"] == 0, "{summary}");
    assert!(workers.iter_mut().all(|worker| worker.json()["finished"] == true));
    assert_eq!(scratch.json("checkpoints show run@latest")["design"], "graph");
}

#[test]
fn at_lag_zero_served_groups_are_drawn_by_the_weights_that_train_on_them() {
    for sampling in ["play.temperature=0.7", "play.legal_mask=false"] {
        let scratch = Scratch::new();
        let summary = scratch.json(&format!(
            "train {SERVED} --run run --steps 12 --set warm_start.fraction=0.5 --set grpo.max_lag=0 \
             --set model.precision=fp32 --set {sampling}"
        ));
        let rows = scratch.lines("run/metrics.jsonl");
        let errors: Vec<_> = rows.iter().filter_map(|row| row["ratio_error"].as_f64()).collect();
        assert!(!errors.is_empty() && errors.iter().all(|&error| error < 1e-4), "{errors:?}");
        assert_eq!(summary["rejected_groups"], 0);
    }
}

#[test]
fn a_served_match_has_the_result_of_a_local_one_and_a_served_evaluator_solves_puzzles() {
    let scratch = Scratch::new();
    let line = "--run run --steps 20 --set warm_start.fraction=0.5 --set evaluation.games=2 \
                --set evaluation.promotion_games=2 --set evaluation.final_games=40";
    let local = scratch.json(&format!("train {line}"));
    scratch.write("run/evaluations.jsonl", "");
    scratch.write("mates.csv", "1,6k1/5ppp/p7/8/8/8/8/R1R3K1 b - - 0 1,a6a5 c1c8,600\n");
    let served = scratch
        .json("train --run run --set play.inference=learner --set evaluation.puzzles=mates.csv");
    assert_eq!(served["latest_match"]["games"], 40);
    assert_eq!(served["latest_match"], local["latest_match"]);
    assert_eq!(scratch.json("checkpoints show run@latest")["puzzles"]["puzzles"], 1);
}

#[test]
fn a_reward_model_is_served_too() {
    let scratch = Scratch::new();
    let judge = project("cli/tests/fixtures/reward-model-format-2.safetensors");
    let mut learner = scratch.start(&format!(
        "learner --run run --steps 4 --set warm_start.fraction=0 --set scoring.reward_model={} \
         --set grpo.groups_per_step=32 --set evaluation.wait_seconds=0",
        judge.display()
    ));
    let _actor =
        light(&scratch, &format!("actor --engines 1 --learner {}", scratch.endpoints("run").0));
    let summary = learner.json();
    assert!(summary["steps"] == 4 && summary["rejected_groups"] == 0, "{summary}");
}

#[test]
fn answers_are_the_networks_own_and_a_request_ends_with_either_side() {
    let scratch = Scratch::new();
    let learner = scratch.start(&format!(
        "learner {SERVED} --run run --set warm_start.fraction=0 --set model.precision=fp32"
    ));
    let remote = Remote::new(&scratch.endpoints("run").0, None, None, Default::default()).unwrap();
    let (inference, newest) = (remote.inference(false).unwrap(), Network::Policy(wire::Newest {}));
    let file = remote.fetch(0, |_, _| ()).unwrap();
    let compute = Compute::select(DeviceChoice::Cpu, Precision::Fp32).unwrap();
    let policy = Policy::from_safetensors(&file, compute).unwrap();
    let games: Vec<Game> = Openings::new(1).take(MAX_QUERIES + 1).collect();
    let all = |moves| games.iter().map(move |game| (game, moves));
    let saved =
        |step, sha256: &str| Network::Checkpoint(wire::Model { step, sha256: sha256.into() });

    // Requests that are cancelled, far more than the queue holds, leave no trace.
    (0..20).for_each(|_| drop(inference.submit(newest.clone(), all(Moves::All).skip(1))));
    for (network, moves, legal_mask) in [
        (newest.clone(), Moves::Legal, true),
        (saved(0, &outply_run::store::sha256(&file)), Moves::Legal, true),
        (newest.clone(), Moves::All, false),
    ] {
        let found = inference.outputs(&network, &Vec::from_iter(all(moves))).unwrap();
        let example = Example::of_policy(&games[MAX_QUERIES], legal_mask);
        let expected = policy.logits_of(&[example]).unwrap().remove(0);
        assert!(legal_mask || expected.len() == MoveIndex::COUNT);
        assert!(found[MAX_QUERIES].iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4));
    }
    for (network, count, code) in [
        (newest.clone(), MAX_QUERIES + 1, Code::InvalidArgument),
        (Network::RewardModel(wire::Newest {}), 1, Code::InvalidArgument),
        (saved(5, ""), 1, Code::NotFound),
        (saved(0, "other"), 1, Code::Aborted),
    ] {
        let refusal = inference.submit(network, all(Moves::Legal).take(count)).wait().err();
        assert_eq!(refusal.unwrap().code(), code);
    }

    learner.signal_group(Signal::STOP);
    let pending = inference.submit(newest, all(Moves::Legal).take(1));
    learner.signal_group(Signal::KILL);
    assert!(pending.wait().is_err());
}

#[test]
fn a_deterministic_run_cannot_be_served() {
    let line = format!("train {SERVED} --steps 4 --set deterministic=true --dry-run");
    Scratch::new().refuses(&line, "leave out play.inference=learner");
}
