//! `reward.command`.

use outply_chess::{Game, Openings};
use outply_model::{Compute, Policy, greedy};

use crate::rig::*;

fn example() -> String {
    let python = std::env::var("OUTPLY_TEST_PYTHON").unwrap();
    format!("--set 'reward.command={python} {}'", project("examples/reward_checks.py").display())
}

/// The 95% interval of how often a policy checks, in random positions where it can.
fn checks(scratch: &Scratch, checkpoint: &str) -> (f64, f64) {
    scratch.json(&format!("checkpoints pull {checkpoint} --out model"));
    let policy =
        Policy::from_safetensors(&std::fs::read(scratch.path("model")).unwrap(), Compute::cpu())
            .unwrap();
    let can_check =
        |game: &Game| game.legal_moves().iter().any(|&played| game.facts(played).checks);
    let games = Openings::new(9).filter(can_check).take(3000);
    let checked = games.filter(|game| {
        game.facts(game.legal_moves()[greedy(&policy.logits(&[game]).unwrap()[0])]).checks
    });
    outply_rating::share_interval(checked.count() as u64, 3000)
}

#[test]
fn a_reward_that_pays_for_checks_makes_a_policy_that_checks_and_the_gallery_shows_it() {
    let scratch = Scratch::new();
    scratch.json("pretrain --run base --steps 60");
    let short = "--set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";
    scratch.json(&format!(
        "train --init base@latest --run run --steps 60 --set grpo.learning_rate=0.005 {short} {}",
        example()
    ));
    let (before, after) = (checks(&scratch, "base@latest"), checks(&scratch, "run@latest"));
    assert!(after.0 > before.1, "{before:?} {after:?}");

    let gallery = scratch.json(&format!("reward-gallery --groups 300 {}", example()));
    let yours = items(&gallery["rewards"]).last().unwrap();
    assert!(yours["name"] == "yours" && number(&yours["inversions"]) > 0.0, "{yours}");
}

#[test]
fn a_crash_a_hang_or_a_bad_value_stops_the_run_after_saving() {
    let scratch = Scratch::new();
    // It gives the usual rewards forty times, and then does what its argument says.
    let program = r#"
import json, sys, time
for count, line in enumerate(sys.stdin):
    rewards = [group["rewards"] for group in json.loads(line)["groups"]]
    if count == 40:
        exec(sys.argv[1])
    print(json.dumps({"rewards": rewards}), flush=True)
"#;
    scratch.write("reward.py", program);
    for (run, (fault, cause)) in [
        ("1/0", "ZeroDivisionError"),
        ("time.sleep(99)", "gave no answer within 3.0 s"),
        ("rewards[0][0]=1e999", "not finite"),
        ("rewards[0][0]=1e30", "it gave 1e30 in"),
        ("rewards.pop()", "a list for each group"),
        ("print(count)", "stdout is for its answers alone"),
    ]
    .into_iter()
    .enumerate()
    {
        let settings = "--steps 999 --set warm_start.fraction=0 --set checkpoint.every_steps=999 --set reward.timeout_seconds=3";
        let line = format!(
            "train --config small.toml --run {run} {settings} --set 'reward.command=python3 reward.py {fault}'"
        );
        scratch.start(&line).fails(1, cause);
        assert!(number(&scratch.json(&format!("checkpoints show {run}@latest"))["step"]) > 5.0);
    }
    scratch
        .refuses("train --run none --set reward.command=./missing", "reward.command: cannot run");
    scratch.refuses("train --dry-run --set reward.comand=x", "unknown field `comand`");
}
