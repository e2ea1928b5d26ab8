//! How `train` keeps its roles alive, and how it stops them.

use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rustix::process::Signal;

use crate::rig::*;

fn start_long_run(scratch: &Scratch) -> (Process, Vec<(u32, String)>) {
    // The tests may themselves have been started with SIGHUP ignored.
    let line = "train --config small.toml --run run --minutes 60 --set checkpoint.every_steps=100000 --json";
    let train = scratch
        .spawn(&mut scratch.program("env", &format!("--default-signal=HUP {OUTPLY} {line}")));
    scratch.await_step("run", 3);
    let mut family = children(train.id());
    family.extend(family.clone().iter().flat_map(|(pid, _)| children(*pid)));
    assert!(family.len() >= 4, "a learner, an actor, an evaluator and Stockfish: {family:?}");
    (train, family)
}

fn await_exits(family: &[(u32, String)]) {
    eventually("every process to end", || {
        family.iter().all(|(pid, _)| !is_running(*pid)).then_some(())
    });
}

#[test]
fn ctrl_c_sigterm_and_a_closed_terminal_save_the_last_step_and_leave_no_process() {
    [Signal::INT, Signal::TERM, Signal::HUP].into_iter().for_each(stops_and_saves);
}

fn stops_and_saves(signal: Signal) {
    let scratch = Scratch::new();
    let (mut train, family) = start_long_run(&scratch);
    train.signal_group(signal);
    let summary = train.json();
    await_exits(&family);
    assert_eq!(summary["interrupted"], true);
    assert_eq!(scratch.json("checkpoints show run@latest")["step"], summary["steps"]);
}

#[test]
fn killing_train_itself_stops_every_role_after_a_save() {
    let scratch = Scratch::new();
    let (train, family) = start_long_run(&scratch);
    signal(train.id(), Signal::KILL);
    await_exits(&family);
    assert!(number(&scratch.json("checkpoints show run@latest")["step"]) >= 3.0);
}

#[test]
fn under_nohup_a_closed_terminal_changes_nothing() {
    let scratch = Scratch::new();
    let line = format!("{OUTPLY} train --config small.toml --run run --minutes 60");
    let train = scratch.spawn(&mut scratch.program("nohup", &line));
    scratch.await_step("run", 3);
    train.signal_group(Signal::HUP);
    scratch.await_step("run", step(&scratch) + 200);
    assert!(!train.log().contains("again"), "{}", train.log());
}

fn step(scratch: &Scratch) -> u64 {
    number(&scratch.json("status run")["step"]) as u64
}

/// The process of a role under `train`, once there is one.
fn role(train: &Process, name: &str) -> u32 {
    let is_wanted = |(_, line): &(u32, String)| line.contains(&format!(" {name} --json"));
    eventually(name, || children(train.id()).into_iter().find(is_wanted)).0
}

#[test]
fn under_a_series_of_kills_train_finishes_with_its_final_match() {
    let scratch = Scratch::new();
    let mut train = scratch.start(
        "train --config small.toml --run run --steps 800 --set warm_start.fraction=0.01 \
         --set checkpoint.every_steps=50",
    );
    let (dashboard, mut rng) =
        (scratch.endpoints("run").1, rand_chacha::ChaCha8Rng::seed_from_u64(1));
    let faults = ["actor", "learner", "engine", "evaluator", "learner", "stopped actor"];
    for fault in faults {
        let saved = || scratch.json("status run")["saved"].as_u64();
        let before = saved();
        eventually("a checkpoint", || (saved() > before).then_some(()));
        std::thread::sleep(Duration::from_millis(rng.random_range(0..200)));
        match fault {
            "engine" => children(role(&train, "actor"))
                .iter()
                .for_each(|(pid, _)| signal(*pid, Signal::KILL)),
            "stopped actor" => signal(role(&train, "actor"), Signal::TERM),
            name => signal(role(&train, name), Signal::KILL),
        }
    }
    assert_eq!(scratch.endpoints("run").1, dashboard, "an open page still finds the run");
    let (summary, log) = (train.json(), train.log());
    assert!(summary["interrupted"] == false && summary["match"]["games"] == 8, "{summary}");
    for (told, count) in
        [("learner died", 2), ("actor died", 1), ("evaluator died", 1), ("actor failed", 1)]
    {
        assert_eq!(log.matches(&format!("the {told}")).count(), count, "{told}: {log}");
    }
}

/// A Stockfish that dies at each search, and cannot start, while the file `broken` exists.
fn breakable_engine(scratch: &Scratch) {
    let stockfish = outply_uci::find_stockfish(None).unwrap();
    let relay = "while read -r line; do [[ -e broken ]] && exit; echo \"$line\"; done";
    scratch.script("engine", &format!("exec {} < <({relay})", stockfish.display()));
}

#[test]
fn a_burst_of_engine_deaths_passes_and_only_a_lasting_fault_stops_the_run() {
    let scratch = Scratch::new();
    breakable_engine(&scratch);
    let mut train = scratch.start(
        "train --config small.toml --run run --minutes 60 --engine ./engine --set checkpoint.every_steps=100000",
    );
    scratch.await_step("run", 3);
    scratch.write("broken", "");
    eventually("retries", || (train.log().matches("starting it again").count() >= 3).then_some(()));
    std::fs::remove_file(scratch.path("broken")).unwrap();
    let recovered = step(&scratch) + 20;
    scratch.await_step("run", recovered);

    scratch.write("broken", "");
    train.fails(1, "That keeps happening");
    assert!(number(&scratch.json("checkpoints show run@latest")["step"]) >= recovered as f64);
}

#[test]
fn an_actor_on_its_own_outlasts_a_burst_of_engine_deaths() {
    let scratch = Scratch::new();
    breakable_engine(&scratch);
    let _learner = scratch.start("learner --config small.toml --run run --minutes 60");
    let actor = scratch.start("actor --engines 1 --engine ./engine --learner ./run");
    scratch.await_step("run", 3);
    scratch.write("broken", "");
    eventually("retries", || (actor.log().matches("trying again").count() >= 2).then_some(()));
    std::fs::remove_file(scratch.path("broken")).unwrap();
    scratch.await_step("run", step(&scratch) + 20);
}

#[test]
fn a_role_that_is_suspended_is_replaced_and_the_pause_spends_no_budget() {
    let scratch = Scratch::new();
    let line = "train --config small.toml --run run --minutes 60 --set checkpoint.every_steps=20";
    let train = scratch.start(line);
    scratch.await_step("run", 25);
    for name in ["actor", "learner"] {
        let (began, hung) = (Instant::now(), role(&train, name));
        let before = number(&scratch.json("status run")["seconds"]);
        signal(hung, Signal::STOP);
        eventually("its end", || (!is_running(hung)).then_some(()));
        scratch.await_step("run", step(&scratch) + 25);
        assert!(train.log().contains(&format!("the {name} has hung")), "{}", train.log());
        // Ten seconds or more passed without data.
        let spent = number(&scratch.json("status run")["seconds"]) - before;
        assert!(spent < began.elapsed().as_secs_f64() - 4.0, "{spent}");
    }
}

#[test]
fn a_learner_waits_for_its_first_actor_without_spending_its_minutes() {
    let scratch = Scratch::new();
    let mut learner = scratch.start(
        "learner --config small.toml --run run --minutes 0.02 --set evaluation.wait_seconds=0",
    );
    let waited = eventually("a wait of three seconds", || {
        let status: serde_json::Value =
            serde_json::from_str(&scratch.read("run/status.json")).ok()?;
        (number(&status["idle_seconds"]) > 3.0).then_some(status)
    });
    assert!(waited["seconds"] == 0.0 && waited["activity"] == "training", "{waited}");
    let _actor = scratch.start("actor --engines 1 --learner run");
    assert!(number(&learner.json()["steps"]) > 0.0);
}

#[test]
fn a_worker_waits_for_a_run_directory_that_is_not_there_yet() {
    let scratch = Scratch::new();
    scratch.start("evaluator --learner run --patience 1").fails(1, "no learner is running run");
}
