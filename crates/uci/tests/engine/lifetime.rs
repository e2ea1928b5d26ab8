use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{env, fs, thread};

use outply_chess::Game;
use outply_uci::{Engine, EngineCommand, Limit, Pool};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::SIGINT;

use crate::rig::{Script, eventually, is_running, varied_searches};

const SCRIPT: &str = "OUTPLY_TEST_ENGINE_SCRIPT";
const READY: &str = "OUTPLY_TEST_READY_FILE";

/// Runs the calling test again as a process that owns an engine and a pool, in a group of its own.
/// Told to go on, that process uses both, and succeeds if both answer.
fn owner(test: &str) -> (Child, Script) {
    if let Ok(line) = env::var(SCRIPT) {
        signal_hook::flag::register(SIGINT, Arc::new(AtomicBool::new(false))).unwrap();
        let command = EngineCommand::parse(&line).unwrap();
        let mut engine = Engine::start(&command).unwrap();
        let pool = Pool::start_with(&command, 1).unwrap();
        fs::write(env::var(READY).unwrap(), "").unwrap();
        std::io::stdin().read_line(&mut String::new()).unwrap();
        engine.best_move(&Game::new(), &Limit::Depth(1), &Default::default()).unwrap();
        pool.submit(varied_searches(1)).wait().unwrap();
        std::process::exit(0);
    }
    let script = Script::real();
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", &format!("lifetime::{test}")])
        .env(SCRIPT, script.line())
        .env(READY, script.path("ready"))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .process_group(0)
        .spawn();
    eventually("the owner was ready", || script.path("ready").exists());
    assert_eq!(script.pids().len(), 2);
    (child.unwrap(), script)
}

#[test]
fn engines_die_when_their_owner_is_killed() {
    let (mut child, script) = owner("engines_die_when_their_owner_is_killed");
    // A stopped engine cannot notice that its input has closed.
    script.pids().into_iter().for_each(|pid| kill_process(pid, Signal::STOP).unwrap());
    child.kill().unwrap();
    child.wait().unwrap();
    eventually("both engines died", || !script.pids().into_iter().any(is_running));
}

#[test]
fn ctrl_c_does_not_reach_engines() {
    let (mut child, script) = owner("ctrl_c_does_not_reach_engines");
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
    writeln!(child.stdin.as_ref().unwrap()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(script.pids().len(), 2, "the pool did not have to replace its engine");
}

#[test]
fn an_engine_outlives_the_thread_that_started_it() {
    let script = Script::real();
    let command = script.command();
    let mut engine = thread::spawn(move || Engine::start(&command)).join().unwrap().unwrap();
    assert!(engine.best_move(&Game::new(), &Limit::Depth(8), &Default::default()).is_ok());
}

#[test]
fn dropping_an_engine_ends_its_children_too() {
    let script = Script::new("sleep 600 & echo $! >>$HERE/pids; exec $STOCKFISH");
    let engine = Engine::start(&script.command()).unwrap();
    assert_eq!(script.pids().into_iter().filter(|&pid| is_running(pid)).count(), 2);
    drop(engine);
    eventually("both processes died", || !script.pids().into_iter().any(is_running));
}

#[test]
fn an_engine_may_tidy_up_before_it_is_ended_but_cannot_refuse() {
    let script = Script::on_go("trap 'touch $HERE/tidied' TERM; while :; do sleep 0.01; done");
    let mut engine = Engine::start(&script.impatient(1000)).unwrap();
    assert!(engine.best_move(&Game::new(), &Limit::Depth(1), &Default::default()).is_err());
    drop(engine);
    assert!(script.path("tidied").exists() && !is_running(script.pids()[0]));
}
