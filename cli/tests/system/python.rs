//! What Python reads of a run: the model, and TensorBoard's events.

use outply_game::{Game, uci};
use outply_model::{Compute, DeviceChoice, Policy, Precision};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::rig::*;

#[test]
fn the_python_module_gives_the_same_probabilities_in_fp32() {
    for design in ["graph", "attention"] {
        compare_with_python(&format!(
            "--config small.toml --set model.design={design} --set model.layers=3 --set model.width=32"
        ));
    }
    compare_with_python("--set warm_start.positions_per_step=8");
}

fn compare_with_python(settings: &str) {
    let place = Place::new();
    place.json(&format!(
        "pretrain {settings} --run run --steps 100 --set checkpoint.every_steps=999"
    ));
    place.json("checkpoints pull run@latest --out model");
    let compute = Compute::select(DeviceChoice::Cpu, Precision::Fp32).unwrap();
    let policy =
        Policy::from_safetensors(&std::fs::read(place.path("model")).unwrap(), compute).unwrap();

    // Random games reach promotions, checks, pins, en passant and repetitions.
    let (mut rng, mut game, mut cases) =
        (rand_chacha::ChaCha8Rng::seed_from_u64(1), Game::new(), String::new());
    for _ in 0..500 {
        for _ in 0..rng.random_range(1..4) {
            game.play(game.legal_moves()[rng.random_range(0..game.legal_moves().len())]);
            game = if game.ending().is_some() { Game::new() } else { game };
        }
        let weights: Vec<f64> =
            policy.logits(&[&game])[0].iter().map(|&logit| f64::from(logit).exp()).collect();
        let total: f64 = weights.iter().sum();
        let expected: Value = game
            .legal_moves()
            .iter()
            .zip(weights)
            .map(|(&played, weight)| (uci(played), weight / total))
            .collect();
        cases += &format!(
            "{}\n",
            json!({ "moves": game.moves().iter().copied().map(uci).collect::<Vec<_>>(), "expected": expected })
        );
    }
    place.write("cases.jsonl", cases);
    let worst: f64 = place
        .text(&mut place.python("compare_policy.py", "model cases.jsonl"))
        .trim()
        .parse()
        .unwrap();
    assert!(worst < 1e-4, "{worst}");
}

#[test]
fn tensorboard_reads_the_same_values_as_the_metrics_also_after_a_kill() {
    let place = Place::trained();
    let killed =
        place.start("train --run run --steps 1000000 --set checkpoint.every_steps=1000000");
    place.await_step("run", 60);
    drop(killed);
    eventually("the lock to be free", || outply_store::Writer::lock(&place.path("run")).ok());
    place.json("train --run run --steps 50");
    let read: Value =
        serde_json::from_str(&place.text(&mut place.python("read_events.py", "run/tensorboard")))
            .unwrap();
    let rows = place.lines("run/metrics.jsonl");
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
