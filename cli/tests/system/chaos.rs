//! A run under a seeded series of faults. `OUTPLY_CHAOS=FAULTS,SEED` makes the series longer.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;

use crate::rig::*;

const LEARNER: &str = "10.77.0.1:7400";
/// From `small.toml`: the groups of three open orders, and those queued or buffered in the learner.
const IN_ACTOR: usize = 3 * 8;
const IN_LEARNER: usize = 8 * 8 + 16 + 64;

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillLearner,
    KillActor,
    KillEvaluator,
    KillStockfish,
    Stop,
    Partition,
}

/// Two hosts in network namespaces of their own, joined by a cable. The learner is on the first.
struct Hosts<'a> {
    scratch: &'a Scratch,
    names: [String; 2],
}

impl<'a> Hosts<'a> {
    fn new(scratch: &'a Scratch) -> Self {
        let hosts = Self {
            scratch,
            names: [1, 2].map(|host| format!("outply-chaos-{}-{host}", std::process::id())),
        };
        let [near, far] = &hosts.names;
        hosts.names.iter().for_each(|name| hosts.ip(&format!("netns add {name}")));
        hosts.ip(&format!("link add cable netns {near} type veth peer name cable netns {far}"));
        for (host, name) in (1..).zip(&hosts.names) {
            for line in [
                &format!("address add 10.77.0.{host}/24 dev cable"),
                "link set cable up",
                "link set lo up",
            ] {
                hosts.ip(&format!("-n {name} {line}"));
            }
        }
        hosts
    }

    fn ip(&self, line: &str) {
        self.scratch.text(&mut self.scratch.program("ip", line));
    }

    fn start(&self, host: usize, line: &str) -> Process {
        let mut command = self
            .scratch
            .program("ip", &format!("netns exec {} {OUTPLY} {line} --json", self.names[host]));
        self.scratch.spawn(command.env("OUTPLY_TOKEN", "chaos").env("OUTPLY_LOG", "debug"))
    }

    fn learner(&self, steps: u64) -> Process {
        let settings = "--set warm_start.fraction=0 --set evaluation.lease_seconds=3 --set evaluation.wait_seconds=90";
        self.start(0, &format!("learner --config small.toml --run run --steps {steps} --listen {LEARNER} {settings}"))
    }

    /// Workers 0 and 1 are actors, and 2 and 3 evaluators. The odd ones are across the cable.
    fn worker(&self, at: usize) -> Process {
        let role = if at < 2 { "actor --engines 1" } else { "evaluator --threads 1" };
        self.start(at % 2, &format!("{role} --learner http://{LEARNER}"))
    }
}

impl Drop for Hosts<'_> {
    fn drop(&mut self) {
        self.names.iter().for_each(|name| self.ip(&format!("netns delete {name}")));
    }
}

/// Kills a process, starts its successor, and returns its log.
fn replace(process: &mut Process, successor: impl FnOnce() -> Process) -> String {
    process.signal_group(Signal::KILL);
    process.status();
    std::mem::replace(process, successor()).log()
}

fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

/// The groups of each step that survives, and those of the steps that kills undid.
fn history(learner_logs: &[String]) -> (BTreeMap<u64, Vec<&str>>, Vec<&str>) {
    let (mut steps, mut undone) = (BTreeMap::<u64, Vec<&str>>::new(), Vec::new());
    for line in learner_logs.iter().flat_map(|log| log.lines()) {
        if let Some((_, checkpoint)) = line.split_once("from checkpoint ") {
            undone.extend(
                steps.split_off(&(checkpoint.parse::<u64>().unwrap() + 1)).into_values().flatten(),
            );
        } else if let Some(step) = field(line, "step") {
            let ids = ["trained", "dropped"]
                .into_iter()
                .flat_map(|kind| field(line, kind).unwrap().split_terminator(','));
            assert!(
                steps.insert(step.parse().unwrap(), ids.collect()).is_none(),
                "step {step} was taken twice"
            );
        }
    }
    (steps, undone)
}

#[test]
#[ignore = "makes network namespaces, which needs root"]
fn a_run_under_faults_finishes_and_accounts_for_every_group() {
    let plan = std::env::var("OUTPLY_CHAOS").unwrap_or("12,1".into());
    let (count, seed) = plan
        .split_once(',')
        .map(|(count, seed)| (count.parse().unwrap(), seed.parse().unwrap()))
        .unwrap();
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    let kinds = [
        Fault::KillLearner,
        Fault::KillActor,
        Fault::KillEvaluator,
        Fault::KillStockfish,
        Fault::Stop,
        Fault::Partition,
    ];
    let mut faults: Vec<Fault> = kinds.into_iter().cycle().take(count).collect();
    faults.shuffle(&mut rng);

    let scratch = Scratch::new();
    let hosts = Hosts::new(&scratch);
    let (mut learner, mut workers) =
        (hosts.learner(1 << 40), [0, 1, 2, 3].map(|at| hosts.worker(at)));
    let (mut learner_logs, mut actor_logs, mut may_lose) = (Vec::new(), Vec::new(), 0);
    for (number, fault) in faults.into_iter().enumerate() {
        let steps_logged = learner.log().matches(" step=").count();
        eventually("training to go on", || {
            (learner.log().matches(" step=").count() > steps_logged).then_some(())
        });
        std::thread::sleep(Duration::from_millis(rng.random_range(0..500)));
        let at = rng.random_range(0..2);
        // Some outages of a long series outlast the keep-alive, so that connections drop.
        let outage = Duration::from_millis(if number % 13 == 12 {
            23_000
        } else {
            rng.random_range(500..4500)
        });
        match fault {
            Fault::KillLearner => {
                learner_logs.push(replace(&mut learner, || hosts.learner(1 << 40)))
            }
            Fault::KillActor => actor_logs.push(replace(&mut workers[at], || hosts.worker(at))),
            Fault::KillEvaluator => drop(replace(&mut workers[2 + at], || hosts.worker(2 + at))),
            Fault::KillStockfish => {
                eventually("the actor to play", || {
                    workers[at].log().contains(" sent ").then_some(())
                });
                signal(
                    eventually("Stockfish", || children(workers[at].id()).pop()).0,
                    Signal::KILL,
                );
            }
            Fault::Stop => {
                let victim = workers.get(rng.random_range(0..5)).unwrap_or(&learner).id();
                signal(victim, Signal::STOP);
                std::thread::sleep(outage);
                signal(victim, Signal::CONT);
            }
            Fault::Partition => {
                hosts.ip(&format!("-n {} link set cable down", hosts.names[1]));
                std::thread::sleep(outage);
                hosts.ip(&format!("-n {} link set cable up", hosts.names[1]));
            }
        }
        may_lose += match fault {
            Fault::KillLearner => IN_LEARNER + 2 * IN_ACTOR,
            Fault::KillActor => IN_ACTOR,
            Fault::Stop | Fault::Partition if outage > outply_proto::PING_TIMEOUT => 2 * IN_ACTOR,
            _ => 0,
        };
    }
    // Each worker then has its shortest back-off, and finds the last learner before that is done.
    learner_logs.push(replace(&mut learner, || hosts.learner(1 << 40)));
    eventually("every worker", || (learner.log().matches(" joined").count() >= 4).then_some(()));
    let last = number(&scratch.json("checkpoints show run@latest")["step"]) as u64 + 1000;
    learner_logs.push(replace(&mut learner, || hosts.learner(last)));
    may_lose += 3 * (IN_LEARNER + 2 * IN_ACTOR);
    let summary = learner.json();
    assert!(
        summary["steps"] == last
            && summary["match"]["games"] == 8
            && summary["rejected_groups"] == 0,
        "{summary}"
    );
    assert!(workers.iter_mut().all(|worker| worker.json()["finished"] == true));
    for listed in items(&scratch.json("checkpoints list run")["checkpoints"]) {
        assert_eq!(
            scratch.json(&format!("checkpoints show run@{}", listed["step"]))["sha256"],
            listed["sha256"]
        );
    }

    learner_logs.push(learner.log());
    actor_logs.extend(workers[..2].iter().map(Process::log));
    let batches = actor_logs
        .iter()
        .flat_map(|log| log.lines())
        .filter_map(|line| field(line, "request").zip(field(line, "groups")));
    let sent: HashSet<String> = batches
        .flat_map(|(request, groups)| {
            (0..groups.parse().unwrap()).map(move |at: usize| format!("{request}:{at}"))
        })
        .collect();
    let (steps, undone) = history(&learner_logs);
    assert!(steps.keys().copied().eq(1..=last), "the surviving steps have a gap");
    let used: Vec<&str> = steps.into_values().flatten().collect();
    let known: HashSet<&str> = used.iter().chain(&undone).copied().collect();
    assert_eq!(known.len(), used.len() + undone.len(), "a group was used twice");
    assert!(known.iter().all(|id| sent.contains(*id)), "a group was used that no actor sent");
    let counted = (number(&summary["groups"]) + number(&summary["stale_groups"])) as usize;
    assert!(
        (used.len()..used.len() + 8).contains(&counted),
        "the counters say {counted}, and the logs {}",
        used.len()
    );
    let lost = sent.len() - known.len();
    println!(
        "{count} faults: {} groups sent, {} used, {} undone, {lost} lost of at most {may_lose} in flight",
        sent.len(),
        used.len(),
        undone.len()
    );
    assert!(lost <= may_lose);
}
