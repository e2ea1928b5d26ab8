//! What Python reads of a run: the model, and TensorBoard's events.

use outply_chess::{Game, uci};
use outply_model::{Compute, DeviceChoice, Policy, Precision};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::rig::*;

/// Each design, and each version of it.
const DESIGNS: [(&str, &str); 5] = [
    ("graph", "--steps 60 --config small.toml --set model.layers=3 --set model.width=32"),
    (
        "attention",
        "--steps 60 --set model.design=attention --set model.layers=3 --set model.width=32",
    ),
    ("deep", "--steps 12 --set model.design=deep --set model.layers=2"),
    ("sparse-1", "--steps 60 --set model.version=1"),
    ("sparse-2", "--steps 60 --set model.version=2"),
];

#[test]
fn the_python_module_gives_the_same_probabilities_in_fp32_and_saves_what_outply_plays() {
    let scratch = compare_with_python("torch");
    for (name, _) in DESIGNS {
        let [loaded, tuned] =
            ["", "-tuned"].map(|end| scratch.json(&format!("checkpoints show {name}{end}")));
        assert!(
            tuned["parent"] == loaded["sha256"] && tuned["sha256"] != loaded["sha256"],
            "{tuned}"
        );
        let played = scratch.json(&format!("eval match --a {name}-tuned --b {name} --games 2"));
        assert_eq!(played["games"], 2);
    }
}

#[test]
#[ignore = "needs onnxruntime"]
fn onnxruntime_gives_the_same_probabilities() {
    compare_with_python("onnx");
}

#[test]
#[ignore = "needs huggingface_hub"]
fn the_hubs_library_loads_the_card_of_a_pulled_folder() {
    let scratch = Scratch::trained();
    for _ in 0..2 {
        scratch.json("checkpoints pull run@latest --huggingface --out hub");
    }
    let script = "import huggingface_hub, outply; card = huggingface_hub.ModelCard.load('hub/README.md'); \
                  print(card.data.library_name, card.text.split()[:3], outply.load('hub').step)";
    scratch.write("card.py", script);
    let printed = scratch.text(&mut scratch.python(scratch.path("card.py").to_str().unwrap(), ""));
    assert_eq!(printed, "outply ['#', 'outply', 'chess'] 30\n");
    scratch.write("README.md", "Mine");
    scratch.refuses("checkpoints pull run@latest --huggingface --out .", "would be overwritten");
}

/// Random games reach promotions, checks, pins, en passant and repetitions.
fn random_games() -> Vec<Game> {
    let (mut rng, mut game) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), Game::new());
    let next = |_| {
        for _ in 0..rng.random_range(1..4) {
            game.play(game.legal_moves()[rng.random_range(0..game.legal_moves().len())]);
            if game.ending().is_some() {
                game = Game::new();
            }
        }
        game.clone()
    };
    (0..500).map(next).collect()
}

fn probabilities(policy: &Policy, game: &Game) -> Value {
    let weights: Vec<f64> =
        policy.logits(&[game]).unwrap()[0].iter().map(|&logit| f64::from(logit).exp()).collect();
    let total: f64 = weights.iter().sum();
    let moves = game.legal_moves().iter().zip(weights);
    moves.map(|(&played, weight)| (uci(played), weight / total)).collect()
}

/// Trains a model of each design, as the file of that name, and has Python check them all.
fn compare_with_python(runtime: &str) -> Scratch {
    let (scratch, games) = (Scratch::new(), random_games());
    let compute = Compute::select(DeviceChoice::Cpu, Precision::Fp32).unwrap();
    let expected = DESIGNS.map(|(name, settings)| {
        scratch.json(&format!(
            "pretrain {settings} --run run-{name} --set warm_start.positions_per_step=8 \
             --set checkpoint.every_steps=999"
        ));
        scratch.json(&format!("checkpoints pull run-{name}@latest --out {name}"));
        let bytes = std::fs::read(scratch.path(name)).unwrap();
        let policy = Policy::from_safetensors(&bytes, compute).unwrap();
        let all: Vec<Value> = games.iter().map(|game| probabilities(&policy, game)).collect();
        let is_uneven = |chances: &Value| {
            let chances = chances.as_object().unwrap();
            chances.values().any(|chance| number(chance) > 1.0 / chances.len() as f64 + 1e-3)
        };
        assert!(
            all.iter().any(is_uneven),
            "{name} has learnt too little to be told from any other"
        );
        (name, Value::from(all))
    });
    let moves = |game: &Game| game.moves().iter().copied().map(uci).collect::<Value>();
    let games: Value = games.iter().map(moves).collect();
    let cases = json!({ "games": games, "expected": Value::from_iter(expected) });
    scratch.write("cases.json", cases.to_string());
    let worst = scratch.spawn(&mut scratch.python("compare_policy.py", runtime)).json();
    assert!(DESIGNS.iter().all(|(name, _)| number(&worst[name]) < 1e-4), "{worst}");
    scratch
}

#[test]
fn tensorboard_reads_the_same_values_as_the_metrics_also_after_a_kill() {
    let scratch = Scratch::trained();
    let killed =
        scratch.start("train --run run --steps 1000000 --set checkpoint.every_steps=1000000");
    scratch.await_step("run", 60);
    drop(killed);
    eventually("the lock to be free", || {
        outply_run::store::Writer::lock(&scratch.path("run")).ok()
    });
    scratch.json("train --run run --steps 50");
    let read: Value = serde_json::from_str(
        &scratch.text(&mut scratch.python("read_events.py", "run/tensorboard")),
    )
    .unwrap();
    let rows = scratch.lines("run/metrics.jsonl");
    for name in ["loss", "kl", "reward_mean", "entropy", "engine_agreement"] {
        let expected: Vec<Value> = rows
            .iter()
            .filter_map(|row| Some(json!([row["step"], f64::from(row[name].as_f64()? as f32)])))
            .collect();
        let narrowed = |pairs: &[Value]| {
            pairs.iter().map(|pair| (pair[0].as_u64(), number(&pair[1]) as f32)).collect::<Vec<_>>()
        };
        assert_eq!(narrowed(items(&read[name])), narrowed(&expected), "{name}");
    }
    assert!(items(&read["elo"]).iter().any(|point| point[0] == 50));
}

#[test]
fn a_compiled_or_pruned_policy_is_saved_and_one_that_would_not_play_is_refused() {
    let scratch = Scratch::trained();
    scratch.json("checkpoints pull run@latest --out model");
    scratch.text(&mut scratch.python("check_save.py", ""));
}
