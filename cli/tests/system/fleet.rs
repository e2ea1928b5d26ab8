//! Workers of very different speeds, and settings that cannot use them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use outply_actor::Actor;
use outply_engine::{Pool, find_stockfish};
use outply_proto::Remote;
use outply_proto::wire::{self, FromEvaluator, from_evaluator, to_evaluator};

use crate::rig::*;

/// The sizes of an actor's batches until `is_enough`. It stalls for `seconds_each` after each group.
fn batch_sizes(
    url: &str,
    engines: usize,
    seconds_each: f64,
    is_enough: fn(&[usize]) -> bool,
) -> Vec<usize> {
    let (stop, mut sizes) = (Arc::new(AtomicBool::new(false)), Vec::new());
    let mut observer = |batch: &wire::Batch| {
        std::thread::sleep(Duration::from_secs_f64(seconds_each * batch.groups.len() as f64));
        sizes.push(batch.groups.len());
        stop.store(is_enough(&sizes) || sizes.len() > 2000, Ordering::Relaxed);
    };
    let pool = Pool::start(&find_stockfish(None).unwrap(), engines).unwrap();
    let device = outply_model::DeviceChoice::Cpu;
    let actor =
        Actor { name: format!("{seconds_each}"), pool: &pool, device, observer: &mut observer };
    actor
        .run(&Remote::new(url, None, None, stop.clone()).unwrap(), Duration::from_secs(60))
        .unwrap();
    sizes
}

#[test]
fn a_slow_actor_gets_small_requests_and_a_fast_one_full_ones_with_the_games_to_fill_them() {
    let place = Place::new();
    let _learner = place.start(
        "learner --run run --minutes 60 --set warm_start.fraction=0 --set play.games=256 \
         --set play.order_size=64",
    );
    let url = place.endpoints("run").0;
    std::thread::scope(|scope| {
        let slow = scope.spawn(|| batch_sizes(&url, 1, 0.15, |sizes| sizes.len() >= 8));
        // Its five open requests need more games than it began with.
        let fast = batch_sizes(&url, 4, 0.0, |sizes| sizes.ends_with(&[64; 12]));
        assert!(fast.ends_with(&[64]) && fast.len() < 2000, "{fast:?}");
        let slow = slow.join().unwrap();
        assert!(slow.iter().all(|size| (1..=16).contains(size)), "{slow:?}");
    });
}

#[test]
fn bench_trains_on_a_replaying_fleet_and_counts_the_weights() {
    let line = "bench --seconds 1 --config small.toml --replay 8 --offer 200 --delay 20";
    let measured = Place::new().json(line);
    let [rate, bytes, stale] = ["groups_per_second", "weight_bytes_per_group", "stale_fraction"]
        .map(|name| number(&measured["fleet"][name]));
    assert!(rate > 0.0 && rate < 400.0 && bytes > 0.0 && stale < 0.5, "{measured}");
}

#[test]
fn a_match_that_outlasts_its_lease_and_the_learners_wait_is_played_to_its_end() {
    let summary = Place::new().json(
        "train --config small.toml --steps 2 --set model.width=256 --set model.layers=4 \
         --set evaluation.final_games=40 --set evaluation.lease_seconds=1 --set evaluation.wait_seconds=2",
    );
    assert_eq!(summary["match"]["games"], 40);
}

#[test]
fn an_evaluator_keeps_the_learner_waiting_only_while_it_makes_progress() {
    let place = Place::new();
    let mut learner = place.start(
        "learner --config small.toml --run run --steps 1 --set evaluation.lease_seconds=1 \
         --set evaluation.wait_seconds=2",
    );
    let url = place.endpoints("run").0;
    let remote = Remote::new(&url, None, None, Default::default()).unwrap();
    let link =
        remote.evaluate(wire::Hello { name: "stalls".into(), ..Default::default() }).unwrap();
    let _actor = place.start(&format!("actor --engines 1 --learner {url}"));
    while !matches!(link.next().unwrap(), to_evaluator::Message::Job(_)) {}
    let progress = from_evaluator::Message::Progress(wire::Progress {});
    for _ in 0..50 {
        link.send(FromEvaluator { message: Some(progress.clone()) });
        std::thread::sleep(Duration::from_millis(100));
        assert!(link.poll().unwrap().is_none(), "{}", learner.log());
    }
    assert!(learner.json()["match"].is_null());
    assert!(learner.log().contains("no evaluator made progress"), "{}", learner.log());
}

/// The log of a dry run.
fn warnings(line: &str) -> String {
    let place = Place::new();
    let mut process = place.start(&format!("{line} --dry-run"));
    process.json();
    process.log()
}

#[test]
fn settings_that_cannot_use_the_machines_get_a_warning_and_the_recipes_get_none() {
    let up = "cluster up --scheduler slurm";
    for (line, warning) in [
        ("train --set model.size=tiny --actors 28".into(), "at most 192 groups in flight"),
        (format!("{up} --actors 500"), "give it a GPU"),
        (
            format!("{up} --device cuda --set model.size=large --set play.inference=local"),
            "about 10 positions a second",
        ),
        (
            format!(
                "{up} --device cuda --actors 256 --set cluster.actor_cpus=8 --set model.width=512"
            ),
            "more than grpo.publish_megabits",
        ),
        (format!("{up} --config cluster --set cluster.learner_gpus=4"), "uses only one GPU"),
    ] {
        let log = warnings(&line);
        assert!(log.contains(warning), "{line}: {log}");
    }
    for line in ["train", "train --config gpu", up, &format!("{up} --config cluster")] {
        assert_eq!(warnings(line), "", "{line}");
    }
}
