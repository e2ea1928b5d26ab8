//! The papers' recipes sample and step in turns, as the papers do. The learner's own tests check their losses.

use crate::rig::*;

/// The run's summary, and the largest value of each of some metrics.
fn train<const N: usize>(recipe: &str, metrics: [&str; N]) -> (serde_json::Value, [f64; N]) {
    let scratch = Scratch::new();
    let ended = scratch.json(&format!(
        "train --config {recipe} --run run --actors 2 --steps 70 --set warm_start.fraction=0.3 \
         --set grpo.groups_per_step=24 --set play.temperature=0.3 --set evaluation.games=2 \
         --set evaluation.promotion_games=2 --set evaluation.final_games=2"
    ));
    let rows = scratch.lines("run/metrics.jsonl");
    (
        ended,
        metrics
            .map(|name| rows.iter().filter_map(|row| row[name].as_f64()).reduce(f64::max).unwrap()),
    )
}

#[test]
fn every_group_is_drawn_by_the_weights_that_train_on_it_and_none_is_wasted() {
    for recipe in ["grpo", "dr-grpo", "rloo"] {
        let (ended, [lag, clipped]) = train(recipe, ["policy_lag_steps", "clip_share"]);
        assert_eq!((lag, clipped), (0.0, 0.0), "{recipe}");
        assert!(
            ended["groups"] == 49 * 24 && ended["stale_groups"] == 0 && ended["flat_groups"] != 0,
            "{ended}"
        );
    }
}

#[test]
fn dapo_replaces_flat_groups_and_takes_sixteen_steps_on_one_set_of_weights() {
    let (ended, [lag, clipped]) = train("dapo", ["policy_lag_steps", "clip_share"]);
    let (groups, flat) = (number(&ended["groups"]), number(&ended["flat_groups"]));
    assert!(flat > 0.0 && groups - flat == 49.0 * 24.0 && ended["stale_groups"] == 0, "{ended}");
    assert!((3.0..=15.0).contains(&lag) && clipped > 0.0, "{lag}, {clipped}");
}
