//! `outply status`.

use rustix::process::Signal;

use crate::rig::*;

#[test]
fn it_follows_a_run_through_waiting_training_a_kill_and_its_end() {
    let scratch = Scratch::new();
    scratch.refuses("status run", "not a run directory");
    let mut learner = scratch
        .start("learner --config small.toml --run run --minutes 60 --set warm_start.fraction=0");
    scratch.endpoints("run");
    let waiting = scratch.json("status run");
    assert!(waiting["state"] == "running" && waiting["step"] == 0, "{waiting}");
    eventually("no_actor", || {
        (scratch.json("status run")["diagnoses"][0]["id"] == "no_actor").then_some(())
    });

    let _workers = ["actor --engines 1 --name one", "evaluator --threads 1"]
        .map(|role| scratch.start(&format!("{role} --learner ./run")));
    scratch.await_step("run", 20);
    let text = scratch.text(&mut scratch.command("status run"));
    assert!(
        text.contains("groups/s") && text.contains("actor one,") && text.contains("connected"),
        "{text}"
    );

    learner.signal_group(Signal::KILL);
    learner.status();
    let killed = scratch.json("status run");
    assert!(killed["state"] == "stopped" && killed["seconds_left"].is_null(), "{killed}");
    assert!(!scratch.text(&mut scratch.command("status run")).contains("connected"));

    let steps = number(&killed["step"]) + 200.0;
    let summary = scratch.json(&format!("train --run run --steps {steps}"));
    let finished = scratch.json("status run");
    assert!(finished["state"] == "finished" && number(&finished["step"]) == steps, "{finished}");
    assert_eq!(finished["best"], summary["best"]);
    assert_eq!(finished["choice"]["step"], summary["best"]);
    if summary["best"] != summary["reference"] {
        assert_eq!(finished["gain"]["elo"], summary["match"]["elo"]);
    }
}
