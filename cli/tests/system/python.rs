//! What Python reads of a run: the model, and TensorBoard's events.

use outply_chess::{Game, uci};
use outply_model::{Compute, DeviceChoice, Policy, Precision};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::rig::*;

fn for_each_design(check: impl Fn(&str)) {
    for design in ["graph", "attention"] {
        check(&format!(
            "--config small.toml --set model.design={design} --set model.layers=3 --set model.width=32"
        ));
    }
    check("--set warm_start.positions_per_step=8 --set model.design=deep --set model.layers=2");
    for version in [1, 2] {
        check(&format!("--set warm_start.positions_per_step=8 --set model.version={version}"));
    }
}

#[test]
fn the_python_module_gives_the_same_probabilities_in_fp32_and_saves_what_outply_plays() {
    for_each_design(|settings| {
        let scratch = compare_with_python(settings, "");
        let [loaded, tuned] =
            ["model", "tuned"].map(|name| scratch.json(&format!("checkpoints show {name}")));
        assert!(
            tuned["parent"] == loaded["sha256"] && tuned["sha256"] != loaded["sha256"],
            "{tuned}"
        );
        assert_eq!(scratch.json("eval match --a tuned --b model --games 2")["games"], 2);
    });
}

#[test]
#[ignore = "needs onnxruntime"]
fn onnxruntime_gives_the_same_probabilities() {
    for_each_design(|settings| drop(compare_with_python(settings, "onnx")));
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

fn compare_with_python(settings: &str, runtime: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.json(&format!(
        "pretrain {settings} --run run --steps 100 --set checkpoint.every_steps=999"
    ));
    scratch.json("checkpoints pull run@latest --out model");
    let compute = Compute::select(DeviceChoice::Cpu, Precision::Fp32).unwrap();
    let policy =
        Policy::from_safetensors(&std::fs::read(scratch.path("model")).unwrap(), compute).unwrap();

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
    scratch.write("cases.jsonl", cases);
    let worst: f64 = scratch
        .text(&mut scratch.python("compare_policy.py", &format!("model cases.jsonl {runtime}")))
        .trim()
        .parse()
        .unwrap();
    assert!(worst < 1e-4, "{worst}");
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
