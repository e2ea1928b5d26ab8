//! Workers that are slow, or many. The scheduler's own tests simulate fleets of mixed speeds.

use std::time::Duration;

use outply_proto::Remote;
use outply_proto::wire::{
    self, FromActor, FromEvaluator, from_actor, from_evaluator, to_actor, to_evaluator,
};

use crate::rig::*;

#[test]
fn an_actor_that_answers_gets_full_requests_and_a_game_for_each_open_group_while_another_hangs() {
    let scratch = Scratch::new();
    let _learner = scratch.start(
        "learner --run run --minutes 60 --set warm_start.fraction=0 --set play.games=256 \
         --set play.order_size=64",
    );
    let remote = Remote::new(&scratch.endpoints("run").0, None, None, Default::default()).unwrap();
    let join = || {
        let requests = |sent: wire::ToActor| match sent.message {
            Some(to_actor::Message::Request(request)) => Ok(Some(request)),
            _ => Ok(None),
        };
        let hello = wire::Hello { engine: "Stockfish".into(), engines: 4, ..Default::default() };
        remote.play(hello, requests).unwrap()
    };
    let (hung, quick) = (join(), join());
    let (mut new_games, mut size) = (0, 0);
    // Four engines keep five requests open, which need 64 more games than the actor began with.
    for _ in 0..1000 {
        let wire::RolloutRequest { id, version, count, starts, .. } = quick.next().unwrap();
        (new_games, size) = (new_games + starts.len(), size.max(count));
        let batch = wire::Batch { request: id, version, held_seconds: 1e6, ..Default::default() };
        quick.send(FromActor { message: Some(from_actor::Message::Batch(batch)) });
    }
    assert_eq!((size, new_games), (64, 64));
    let first: Vec<_> = std::iter::from_fn(|| hung.poll().unwrap()).map(|it| it.count).collect();
    assert_eq!(first, [4; 5]);
}

#[test]
fn bench_trains_on_a_replaying_fleet_and_counts_the_weights() {
    let line = "bench --seconds 1 --config small.toml --replay 8 --offer 200 --delay 20";
    let measured = Scratch::new().json(line);
    let [rate, bytes, stale] = ["groups_per_second", "weight_bytes_per_group", "stale_fraction"]
        .map(|name| number(&measured["fleet"][name]));
    // Weights are two bytes a parameter, and come at most once with each request, of a group or more.
    let most = 3.0 * number(&measured["parameters"]);
    assert!(
        rate > 0.0 && (1.0..most).contains(&bytes) && (0.0..1.0).contains(&stale),
        "{measured}"
    );
    assert_eq!(
        [&measured["fleet"]["connections"], &measured["fleet"]["offered_per_second"]].map(number),
        [8.0, 200.0]
    );
}

#[test]
fn a_match_whose_leases_keep_running_out_is_played_to_its_end_and_counted_once() {
    let summary = Scratch::new().json(
        "train --config small.toml --steps 2 --set model.width=64 --set evaluation.final_games=200 \
         --set evaluation.lease_seconds=0.1",
    );
    assert_eq!(summary["match"]["games"], 200);
}

#[test]
fn an_evaluator_keeps_the_learner_waiting_only_while_it_makes_progress() {
    let scratch = Scratch::new();
    let mut learner = scratch.start(
        "learner --config small.toml --run run --steps 1 --set evaluation.lease_seconds=1 \
         --set evaluation.wait_seconds=2",
    );
    let url = scratch.endpoints("run").0;
    let remote = Remote::new(&url, None, None, Default::default()).unwrap();
    let link =
        remote.evaluate(wire::Hello { name: "stalls".into(), ..Default::default() }).unwrap();
    let _actor = scratch.start(&format!("actor --engines 1 --learner {url}"));
    while !matches!(link.next().unwrap(), to_evaluator::Message::Job(_)) {}
    let progress = from_evaluator::Message::Progress(wire::Progress {});
    for _ in 0..50 {
        link.send(FromEvaluator { message: Some(progress.clone()) });
        std::thread::sleep(Duration::from_millis(100));
        assert!(link.poll().unwrap().is_none(), "{}", learner.log());
    }
    let summary = learner.json();
    assert!(summary["match"].is_null() && summary["interrupted"] == true, "{summary}");
    assert!(learner.log().contains("no evaluator made progress"), "{}", learner.log());
}
