//! Each paper's recipe gives the loss and the gradient that TRL gives with that paper's settings.

use std::process::Command;

use outply_chess::Game;
use outply_model::{Distribution, Predictions};
use outply_run::config::Request;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tch::{Kind, Tensor};

use crate::objective::on_policy::{GroupExample, GroupObjective, Sample};
use crate::objective::{NetworkInput, Objective, Outputs};

const GROUPS: usize = 24;
const MOVES: usize = 5;

/// A recipe, further settings, and the name of the same in `against_trl.py`.
const CASES: [(&str, &[&str], &str); 6] = [
    ("grpo", &[], "grpo"),
    ("dr-grpo", &[], "dr-grpo"),
    ("dapo", &[], "dapo"),
    ("rloo", &[], "rloo"),
    ("grpo", &["grpo.kl=k3-corrected"], "corrected"),
    ("dr-grpo", &["grpo.entropy=0.05"], "entropy"),
];

#[test]
#[ignore = "needs TRL"]
fn every_recipe_has_its_papers_loss_and_gradient() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut near = |logits: &[Vec<f32>], spread: f32| -> Vec<Vec<f32>> {
        logits
            .iter()
            .map(|row| row.iter().map(|it| it + rng.random_range(-spread..spread)).collect())
            .collect()
    };
    // The policy has moved far enough from the sampler for both clips to matter.
    let sampler = near(&vec![vec![0.0; MOVES]; GROUPS], 1.0);
    let [policy, reference, mut worth] = [0.5, 1.0, 1.0].map(|spread| near(&sampler, spread));
    worth[0] = vec![0.5; MOVES];
    let group = |(logits, worth): (&Vec<f32>, &Vec<f32>)| {
        let drawing = Distribution::new(logits, 1.0, None);
        let sample = |_| {
            let at = drawing.sample(&mut rng);
            Sample {
                column: at as u16,
                cp: 0,
                behaviour: drawing.log_probability(at),
                weight: 0.125,
                reward: worth[at],
            }
        };
        GroupExample {
            input: NetworkInput::legal(&Game::new()),
            samples: (0..8).map(sample).collect(),
        }
    };
    let groups: Vec<_> = sampler.iter().zip(&worth).map(group).collect();
    let moves: Vec<_> = groups.iter().flat_map(|it| &it.samples).map(|it| it.column).collect();
    let batch = json!({ "sampler": sampler, "policy": policy, "reference": reference, "worth": worth, "moves": moves });

    let variable = |name| std::env::var_os(name).expect("run the tests through `make test`");
    let output = Command::new(variable("OUTPLY_TEST_PYTHON"))
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/against_trl.py"), &batch.to_string()])
        .env("PYTHONPATH", variable("OUTPLY_TEST_TORCH"))
        .envs(std::env::var_os("OUTPLY_TEST_LIBRARIES").map(|it| ("LD_LIBRARY_PATH", it)))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let theirs: Value = serde_json::from_slice(&output.stdout).unwrap();

    for (recipe, set, name) in CASES {
        let request =
            Request::new(None, Some(recipe.into()), set.iter().map(|&it| it.into()).collect());
        let objective = GroupObjective::new(&request.resolve(|_| None).unwrap().config).unwrap();
        let logits = Tensor::from_slice2(&policy).set_requires_grad(true);
        let trained = Predictions { logits: logits.shallow_clone(), values: None };
        let loss = objective
            .loss(&Outputs::new(trained, Some(Tensor::from_slice2(&reference))), &groups)
            .value;
        loss.backward();
        let (expected, gradient): (f64, Vec<Vec<f64>>) =
            serde_json::from_value(theirs[name].clone()).unwrap();
        let error =
            (logits.grad().to_kind(Kind::Double) - Tensor::from_slice2(&gradient)).abs().max();
        assert!(
            (loss.double_value(&[]) - expected).abs() < 1e-6,
            "{name}: {loss} is not {expected}"
        );
        assert!(error.double_value(&[]) < 1e-7, "{name}: the gradient is off by {error}");
    }
}
