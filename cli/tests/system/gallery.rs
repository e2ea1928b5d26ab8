//! `outply reward-gallery`, and training with its rewards.

use serde_json::Value;

use crate::rig::*;

#[test]
fn each_broken_reward_shows_its_distortion_and_a_constant_bonus_vanishes() {
    let scratch = Scratch::new();
    let gallery = scratch.json("reward-gallery --groups 3000 --set reward.repetition=5");
    let [sound, no_floor, bonus, mate, repetition, batch, yours] = items(&gallery["rewards"])
    else {
        panic!("{gallery}")
    };
    let of = |reward: &Value, name: &str| number(&reward[name]);
    assert_eq!((of(sound, "inversions"), of(sound, "distorted")), (0.0, 0.0));
    assert!(of(no_floor, "heaviest_share") > 3.0 * of(sound, "heaviest_share"));
    assert!(of(batch, "top_gap") < 0.7 * of(sound, "top_gap"));
    assert!(
        of(repetition, "inversions") > 0.0
            && of(yours, "inversions") > 0.0
            && yours["name"] == "yours"
    );
    for broken in [no_floor, bonus, mate, repetition, batch] {
        assert!(of(broken, "distorted") > 0.0 && broken["example"]["fen"].is_string(), "{broken}");
    }
    let masked =
        scratch.text(&mut scratch.command("reward-gallery --groups 300 --illegal-share 0"));
    assert!(
        masked.contains("legality-bonus: the distortion vanishes under group normalisation"),
        "{masked}"
    );
}

#[test]
fn a_broken_reward_can_be_trained_with() {
    let scratch = Scratch::new();
    scratch.json("train --config small.toml --run run --steps 20 --set warm_start.fraction=0 --set grpo.reward=legality-bonus");
    // With the mask on, this reward is the sound one plus 0.1.
    let rows = scratch.lines("run/metrics.jsonl");
    assert!(!rows.is_empty());
    for row in rows {
        let [total, quality, mate, repetition] = ["mean", "quality", "mate", "repetition"]
            .map(|name| number(&row[format!("reward_{name}")]));
        assert!((total - 0.1 - quality - 0.25 * (mate - repetition)).abs() < 1e-5, "{row}");
    }
    scratch.refuses("train --dry-run --set grpo.reward=best", "no-floor");
}
