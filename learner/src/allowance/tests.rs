//! A fleet in simulated time, with the real allowances and a window that serves its waiters in turn.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use outply_model::Design;

use super::*;

const SECONDS: f64 = 120.0;

/// Its groups a second, and its network's round trip in seconds.
type Machine = (f64, f64);

struct Actor {
    allowance: Allowance,
    open: usize,
    is_waiting: bool,
    busy_until: f64,
}

struct Request {
    actor: usize,
    size: usize,
    open: usize,
    sent: f64,
    delivered_before: u64,
}

/// Each actor's fresh groups a second in the second half, and the share of all groups that were stale.
/// The learner takes groups at once.
fn simulate(config: &Config, machines: &[Machine]) -> (Vec<f64>, f64) {
    let actor = |_| {
        let allowance = Allowance::new(config, 1);
        Actor { allowance, open: 0, is_waiting: false, busy_until: 0.0 }
    };
    let mut actors: Vec<Actor> = machines.iter().map(actor).collect();
    let (mut room, mut waiters) = (config.window(), VecDeque::new());
    let (mut requests, mut answers) = (Vec::new(), BinaryHeap::new());
    let (mut now, mut delivered, mut stale) = (0.0, 0, 0);
    let mut rates = vec![0.0; actors.len()];
    let mut changed: Vec<usize> = (0..actors.len()).collect();
    while now < SECONDS {
        while let Some(at) = changed.pop() {
            let actor = &mut actors[at];
            if let Some(size) =
                actor.allowance.next_request(actor.open).filter(|_| !actor.is_waiting)
            {
                actor.is_waiting = true;
                waiters.push_back((at, size));
            }
            while let Some((at, size)) = waiters.pop_front_if(|(_, size)| *size <= room) {
                let (actor, (speed, delay)) = (&mut actors[at], machines[at]);
                (room, actor.open, actor.is_waiting) = (room - size, actor.open + size, false);
                actor.busy_until = actor.busy_until.max(now + delay / 2.0) + size as f64 / speed;
                let nanoseconds = ((actor.busy_until + delay / 2.0) * 1e9) as u64;
                answers.push(Reverse((nanoseconds, requests.len())));
                let (open, delivered_before) = (actor.open, delivered);
                requests.push(Request { actor: at, size, open, sent: now, delivered_before });
                changed.push(at);
            }
        }
        let Reverse((nanoseconds, number)) = answers.pop().unwrap();
        let Request { actor: at, size, open, sent, delivered_before } = requests[number];
        (now, delivered, room) = (nanoseconds as f64 / 1e9, delivered + size as u64, room + size);
        let (age, network_seconds) = (delivered - delivered_before, machines[at].1);
        actors[at].open -= size;
        actors[at].allowance.update(&RoundTrip { open, age, seconds: now - sent, network_seconds });
        if age > 2 * config.window() as u64 {
            stale += size;
        } else if now > SECONDS / 2.0 {
            rates[at] += size as f64 / (SECONDS / 2.0);
        }
        changed.push(at);
    }
    (rates, stale as f64 / delivered as f64)
}

fn config(design: Design, settings: toml::Table) -> Config {
    Config::complete(settings, design).unwrap()
}

#[track_caller]
fn assert_all_work_at_full_speed(config: &Config, machines: &[Machine]) {
    let (rates, stale) = simulate(config, machines);
    for (rate, machine) in rates.iter().zip(machines) {
        assert!(*rate > 0.95 * machine.0, "{machine:?} made {rate}");
    }
    assert!(stale < 0.01, "{stale} stale");
}

#[test]
fn slow_actors_add_their_share_and_take_nothing_from_a_fast_one() {
    let slow = (1.0 / 0.15, 0.0);
    for (design, speed) in [(Design::named("sparse"), 2500.0), (Design::named("graph"), 800.0)] {
        let config = config(design, toml::Table::new());
        assert_all_work_at_full_speed(&config, &[slow, slow, slow, (speed, 0.001)]);
    }
}

#[test]
fn a_far_actor_gets_enough_to_cover_its_round_trip() {
    let config = config(Design::named("sparse"), toml::Table::new());
    assert_all_work_at_full_speed(&config, &[(5000.0, 0.0), (5000.0, 0.3)]);
}

#[test]
fn an_actor_too_far_away_for_fresh_groups_takes_nothing_from_a_near_one() {
    let (rates, stale) = simulate(
        &config(Design::named("graph"), toml::Table::new()),
        &[(2000.0, 0.0), (2000.0, 1.0)],
    );
    assert!(rates[0] > 1900.0 && stale < 0.01, "{rates:?}, {stale}");
}

#[test]
fn more_actors_than_the_window_has_full_requests_all_work() {
    let config = config(Design::named("graph"), toml::Table::new());
    assert!(config.window() / config.request_size() < 8);
    assert_all_work_at_full_speed(&config, &[(100.0, 0.001); 28]);
}

#[test]
fn a_large_fleet_of_mixed_speeds_behind_a_delay_delivers_all_that_it_can_make() {
    let settings = toml::toml! { [grpo] groups_per_step = 2048 max_lag = 128 };
    let machines: Vec<_> = (0..256).map(|at| (10.0 * 1.3f64.powi(at % 16), 0.1)).collect();
    assert_all_work_at_full_speed(&config(Design::named("sparse"), settings), &machines);
}
