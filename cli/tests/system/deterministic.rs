//! `deterministic = true`.

use rustix::process::Signal;
use serde_json::Value;

use crate::rig::*;

const SPARSE: &str = "--set deterministic=true --steps 40 --set warm_start.fraction=0.2 --set grpo.groups_per_step=64 \
    --set play.order_size=32 --set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";

fn hash(scratch: &Scratch, run: &str) -> Value {
    scratch.json(&format!("checkpoints show {run}@latest"))["sha256"].take()
}

#[test]
fn a_seed_gives_the_same_weights_with_any_number_of_actors() {
    let scratch = Scratch::new();
    let transformer = "--config small.toml --set deterministic=true --steps 20";
    for (name, settings) in [("sparse", SPARSE), ("graph", transformer)] {
        let [one, two, other] =
            [(1, 0, "a"), (2, 0, "b"), (1, 1, "c")].map(|(actors, seed, run)| {
                scratch.json(&format!(
                    "train {settings} --run {name}-{run} --actors {actors} --seed {seed}"
                ));
                hash(&scratch, &format!("{name}-{run}"))
            });
        assert!(one == two && one != other, "{name}: {one} {two} {other}");
    }
    scratch.refuses("train --set deterministic=true --minutes 1", "give --steps");
}

#[test]
fn actors_that_hang_or_die_do_not_change_the_weights() {
    let scratch = Scratch::new();
    let longer = SPARSE.replace("--steps 40", "--steps 150");
    scratch.json(&format!("train {longer} --run calm"));
    let mut learner =
        scratch.start(&format!("learner {longer} --run rough --set evaluation.wait_seconds=0"));
    let actor = format!("actor --engines 1 --learner {}", scratch.endpoints("rough").0);
    let (hung, killed) = (scratch.start(&actor), scratch.start(&actor));
    scratch.await_step("rough", 1);
    hung.signal_group(Signal::STOP);
    drop(killed);
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(
        scratch.json("status rough")["state"],
        "running",
        "the faults came too late to matter"
    );
    let _last = scratch.start(&actor);
    learner.json();
    assert_eq!(hash(&scratch, "rough"), hash(&scratch, "calm"));
}
