//! Fleets in simulated time.

use outply_model::Design;

use super::*;

const SECONDS: f64 = 60.0;
const SLOW: Machine = (1.0 / 0.15, 0.0);
const HUNG: Machine = (1e-6, 0.0);

/// Its groups a second, and its network's round trip in seconds.
type Machine = (f64, f64);

/// An answer: its request's size and turn, and the groups that had been trained on when that was sent.
struct Sent {
    machine: usize,
    size: usize,
    turn: Option<u64>,
    trained_before: usize,
}

enum Event {
    Answer((ActorId, u64), Sent, f64),
    Trained(Sent),
    /// The learner polls while it waits.
    Tick,
}

#[derive(Default)]
struct Outcome {
    /// Each machine's fresh groups a second, in the second half.
    rates: Vec<f64>,
    stale_share: f64,
    /// The most groups that waited for the learner at once.
    longest_queue: usize,
    /// In the order in which they were trained on.
    turns: Vec<u64>,
}

/// The learner trains on `learner` groups a second. In a deterministic run, each answer earns a new turn.
fn simulate(config: &Config, machines: &[Machine], learner: f64) -> Outcome {
    let (mut scheduler, start) = (Scheduler::<u64, Sent>::new(config, 0), Instant::now());
    let at = |seconds| start + Duration::from_secs_f64(seconds);
    let actors: Vec<_> = machines.iter().map(|_| scheduler.join(1, start)).collect();
    let mut turns = 0..;
    turns.by_ref().take(8).for_each(|turn| scheduler.offer(turn));
    let (mut events, mut order) = (BTreeMap::new(), 0..);
    let mut key = |seconds: f64| (Duration::from_secs_f64(seconds), order.next());
    events.insert(key(0.0), Event::Tick);
    let mut outcome = Outcome { rates: vec![0.0; machines.len()], ..Outcome::default() };
    let (mut busy_until, mut learner_busy_until) = (vec![0.0f64; machines.len()], 0.0f64);
    let (mut trained, mut stale, mut queued) = (0, 0, 0);
    while let Some(((time, _), event)) =
        events.pop_first().filter(|it| it.0.0.as_secs_f64() < SECONDS)
    {
        let now = time.as_secs_f64();
        match event {
            Event::Tick => drop(events.insert(key(now + 0.05), Event::Tick)),
            Event::Answer(request, sent, held) => {
                for sent in
                    scheduler.answer(request, Some(sent), Duration::from_secs_f64(held), at(now))
                {
                    queued += sent.size;
                    learner_busy_until = learner_busy_until.max(now) + sent.size as f64 / learner;
                    events.insert(key(learner_busy_until), Event::Trained(sent));
                }
                outcome.longest_queue = outcome.longest_queue.max(queued);
            }
            Event::Trained(Sent { machine, size, turn, trained_before }) => {
                (trained, queued) = (trained + size, queued - size);
                if trained - trained_before > 2 * config.window() {
                    stale += size;
                } else if now > SECONDS / 2.0 {
                    outcome.rates[machine] += size as f64 / (SECONDS / 2.0);
                }
                outcome.turns.extend(turn);
                scheduler.release(size);
                scheduler.offer(turns.next().unwrap());
            }
        }
        while let Some(Request { actor, id, size, turn }) = scheduler.poll(at(now)) {
            let machine = actors.binary_search(&actor).unwrap();
            let ((speed, delay), busy) = (machines[machine], &mut busy_until[machine]);
            *busy = busy.max(now + delay / 2.0) + size as f64 / speed;
            let (sent, held) =
                (Sent { machine, size, turn, trained_before: trained }, *busy - now - delay / 2.0);
            events.insert(key(*busy + delay / 2.0), Event::Answer((actor, id), sent, held));
        }
    }
    Outcome { stale_share: stale as f64 / trained as f64, ..outcome }
}

fn config(design: &str) -> Config {
    Config::of_design(Design::named(design))
}

#[track_caller]
fn assert_all_work_at_full_speed(config: &Config, machines: &[Machine]) {
    let Outcome { rates, stale_share, .. } = simulate(config, machines, f64::INFINITY);
    for (rate, machine) in rates.iter().zip(machines) {
        assert!(*rate > 0.95 * machine.0, "{machine:?} made {rate}");
    }
    assert!(stale_share < 0.01, "{stale_share} stale");
}

#[test]
fn slow_actors_add_their_share_and_take_nothing_from_a_fast_one() {
    for (design, speed) in [("sparse", 2500.0), ("graph", 800.0)] {
        assert_all_work_at_full_speed(&config(design), &[SLOW, SLOW, SLOW, (speed, 0.001)]);
    }
}

/// The window of `graph` has room for a fifth of them.
#[test]
fn a_fast_actor_keeps_nine_tenths_of_its_speed_among_a_thousand_slow_or_hung_ones() {
    for (design, speed) in [("sparse", 2500.0), ("graph", 800.0)] {
        let machines = [vec![SLOW; 989], vec![HUNG; 10], vec![(speed, 0.001)]].concat();
        let rate = simulate(&config(design), &machines, f64::INFINITY).rates[999];
        assert!(rate > 0.9 * speed, "{design}: {rate}");
    }
}

#[test]
fn a_far_actor_gets_enough_to_cover_its_round_trip() {
    assert_all_work_at_full_speed(&config("sparse"), &[(5000.0, 0.0), (5000.0, 0.3)]);
}

#[test]
fn an_actor_too_far_away_for_fresh_groups_takes_nothing_from_a_near_one() {
    let Outcome { rates, stale_share, .. } =
        simulate(&config("graph"), &[(2000.0, 0.0), (2000.0, 1.0)], f64::INFINITY);
    assert!(rates[0] > 1900.0 && stale_share < 0.01, "{rates:?}, {stale_share}");
}

#[test]
fn more_actors_than_the_window_has_full_requests_all_work() {
    let config = config("graph");
    assert!(config.window() / config.request_size() < 8);
    assert_all_work_at_full_speed(&config, &[(100.0, 0.001); 28]);
}

#[test]
fn a_large_fleet_of_mixed_speeds_behind_a_delay_delivers_all_that_it_can_make() {
    let mut config = config("sparse");
    (config.grpo.groups_per_step, config.grpo.max_lag) = (2048, 128);
    let machines: Vec<_> = (0..256).map(|at| (10.0 * 1.3f64.powi(at % 16), 0.1)).collect();
    assert_all_work_at_full_speed(&config, &machines);
}

#[test]
fn a_slow_learner_gathers_a_short_queue_of_fresh_groups_from_every_actor() {
    let config = config("sparse");
    let Outcome { rates, stale_share, longest_queue, .. } =
        simulate(&config, &[(5000.0, 0.001); 4], 2000.0);
    assert!(rates.iter().all(|rate| (450.0..550.0).contains(rate)), "{rates:?}");
    // Four batches, and three full requests for each actor.
    assert!(stale_share == 0.0 && longest_queue <= 4 * 384 + 4 * 400, "{longest_queue}");
}

#[test]
fn a_deterministic_run_trains_on_each_turn_once_and_in_order_whoever_plays_it() {
    let config = Config { deterministic: true, ..config("sparse") };
    for machines in [&[(2500.0, 0.0)][..], &[HUNG, (30.0, 0.0), (2500.0, 0.2), (900.0, 0.0)]] {
        let turns = simulate(&config, machines, 4000.0).turns;
        assert!(turns.len() > 50 && turns.iter().copied().eq(0..turns.len() as u64), "{turns:?}");
    }
}

#[test]
fn room_and_turns_come_back_from_an_actor_that_leaves_or_whose_answer_is_unusable() {
    for deterministic in [false, true] {
        let mut config = Config { deterministic, ..config("graph") };
        (config.grpo.max_lag, config.grpo.groups_per_step) = (0, 4);
        let (mut scheduler, now) = (Scheduler::<&str, ()>::new(&config, 0), Instant::now());
        let [first, second] = [(); 2].map(|()| scheduler.join(1, now));
        scheduler.offer("turn");
        assert_eq!(scheduler.poll(now).unwrap().actor, first);
        assert!(scheduler.poll(now).is_none());
        scheduler.leave(first);
        let request = scheduler.poll(now).unwrap();
        assert_eq!((request.actor, request.turn), (second, deterministic.then_some("turn")));
        assert!(scheduler.answer((second, request.id), None, Duration::ZERO, now).is_empty());
        assert_eq!(scheduler.poll(now).unwrap().turn, request.turn);
    }
}

#[test]
fn a_synchronous_run_requests_exactly_the_groups_that_it_still_needs() {
    let (mut scheduler, now) = (Scheduler::<(), ()>::new(&config("sparse"), 0), Instant::now());
    let actor = scheduler.join(1, now);
    let sizes = |scheduler: &mut Scheduler<(), ()>| -> Vec<_> {
        std::iter::from_fn(|| scheduler.poll(now)).map(|it| (it.id, it.size)).collect()
    };
    scheduler.limit(6);
    let [(first, 4), (_, 2)] = sizes(&mut scheduler)[..] else { panic!("six groups are needed") };
    // Three of the first four are kept, so the flat one is replaced.
    scheduler.answer((actor, first), Some(()), Duration::ZERO, now);
    scheduler.limit(3);
    scheduler.release(4);
    assert!(matches!(sizes(&mut scheduler)[..], [(_, 1)]));
}
