//! Workers come and go as they please.

use rustix::process::Signal;

use crate::rig::*;

#[test]
fn workers_may_start_first_and_all_exit_when_the_run_ends() {
    let (scratch, port) = (Scratch::new(), free_port());
    let start = |role: &str| scratch.start(&format!("{role} --learner http://127.0.0.1:{port}"));
    let mut workers = [
        "actor --engines 1",
        "actor --engines 1",
        "evaluator --threads 1",
        "evaluator --threads 1",
    ]
    .map(start);
    eventually("the workers to wait", || {
        workers.iter().all(|each| each.log().contains("no learner")).then_some(())
    });
    let mut learner = scratch.start(&format!(
        "learner --config small.toml --run run --steps 1000000 --listen 127.0.0.1:{port}"
    ));
    eventually("every worker to join", || {
        (learner.log().matches(" joined").count() == 4).then_some(())
    });
    learner.signal_group(Signal::TERM);
    let step = number(&learner.json()["steps"]) + 1500.0;

    let line = format!(
        "learner --run run --steps {step} --listen 127.0.0.1:{port} --set checkpoint.every_steps=1000 --set evaluation.final_games=1000"
    );
    assert_eq!(scratch.json(&line)["match"]["games"], 1000);
    assert!(workers.iter_mut().all(|worker| worker.json()["finished"] == true));
    let status: serde_json::Value = serde_json::from_str(&scratch.read("run/status.json")).unwrap();
    let delivered: Vec<f64> =
        items(&status["workers"]).iter().map(|worker| number(&worker["delivered"])).collect();
    assert!(
        delivered.len() == 4 && delivered.iter().all(|&count| count > 0.0),
        "all share the work: {status}"
    );
}

#[test]
fn a_worker_without_a_learner_gives_up_after_its_patience() {
    for role in ["actor --engines 1", "evaluator"] {
        Scratch::new()
            .start(&format!("{role} --learner http://127.0.0.1:{} --patience 1", free_port()))
            .fails(1, "no learner at");
    }
}

#[test]
fn a_worker_given_the_run_directory_follows_a_learner_that_moves() {
    let scratch = Scratch::new();
    let mut workers = ["actor --engines 1", "evaluator"]
        .map(|role| scratch.start(&format!("{role} --learner ./run")));
    let first = scratch.start("learner --config small.toml --run run --steps 1000000");
    scratch.await_step("run", 20);
    drop(first);
    let last = number(&scratch.json("checkpoints show run@latest")["step"]);
    assert_eq!(
        scratch.json(&format!("learner --run run --steps {}", last + 5.0))["match"]["games"],
        8
    );
    assert!(workers.iter_mut().all(|worker| worker.json()["finished"] == true));
}

#[test]
fn an_actor_with_another_stockfish_is_told_both_versions() {
    let scratch = Scratch::new();
    let _learner =
        scratch.start("learner --config small.toml --run run --set 'scoring.engine=Stockfish 1.0'");
    let mut actor =
        scratch.start(&format!("actor --engines 1 --learner {}", scratch.endpoints("run").0));
    actor.fails(1, "the run is scored by Stockfish 1.0");
    assert!(actor.log().contains("this actor has Stockfish "));
}

#[test]
fn a_model_larger_than_a_message_reaches_the_workers() {
    let scratch = Scratch::new();
    let line = "train --config small.toml --run run --steps 1 --set model.width=384 --set evaluation.final_games=2";
    assert_eq!(scratch.json(line)["match"]["games"], 2);
    assert!(
        scratch.path("run/checkpoints/1/model.safetensors").metadata().unwrap().len()
            > outply_proto::MAX_MESSAGE as u64
    );
}

#[test]
fn a_proxys_404_does_not_end_a_worker_before_its_patience() {
    let (scratch, port) = (Scratch::new(), free_port());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind(("127.0.0.1", port))).unwrap();
    runtime.spawn(async { axum::serve(listener, axum::Router::new()).await });
    let mut workers = ["actor --engines 1", "evaluator --threads 1"]
        .map(|role| scratch.start(&format!("{role} --learner http://127.0.0.1:{port}")));
    eventually("the 404", || workers.iter().all(|each| each.log().contains("404")).then_some(()));
    drop(runtime);
    scratch.json(&format!(
        "learner --config small.toml --run run --steps 8 --listen 127.0.0.1:{port}"
    ));
    assert!(workers.iter_mut().all(|worker| worker.json()["finished"] == true));
}
