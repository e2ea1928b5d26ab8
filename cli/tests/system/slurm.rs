//! `outply cluster` on a real one-node Slurm.

use rustix::process::Signal;

use crate::rig::*;

#[test]
fn a_dry_run_keeps_odd_names_as_text_and_writes_nothing() {
    let scratch = Scratch::new();
    let line = "cluster up --scheduler slurm --dry-run --actors 7 --run 'my $(touch pwned) run' --set cluster.learner_gpus=1";
    let plan = scratch.text(scratch.command(line).env("OUTPLY_TOKEN", "the-secret"));
    assert!(
        plan.contains("--array=1-7")
            && plan.contains("--gres=gpu:1")
            && !plan.contains("the-secret"),
        "{plan}"
    );
    let actor = plan.lines().find(|line| line.contains("outply-worker actor")).unwrap();
    assert!(
        shlex::split(actor)
            .unwrap()
            .contains(&format!("--learner={}", scratch.path("my $(touch pwned) run").display()))
    );
    assert!(!scratch.path("my $(touch pwned) run").exists());
    scratch.refuses(
        "cluster up --scheduler slurm --dry-run --set cluster.actros=2",
        "unknown field `actros`",
    );
}

/// Stops the daemons in good order, which killing their process group would not.
struct Node(Process);

impl Drop for Node {
    fn drop(&mut self) {
        signal(self.0.id(), Signal::TERM);
        self.0.status();
    }
}

#[test]
#[ignore = "needs Slurm"]
fn a_run_survives_a_cancelled_actor_and_a_requeued_learner_and_down_leaves_nothing() {
    let scratch = Scratch::new();
    let node = Node(
        scratch.spawn(
            scratch
                .program(project("scripts/slurm_node.sh").to_str().unwrap(), "slurm")
                .args([free_port(), free_port()].map(|port| port.to_string())),
        ),
    );
    eventually("Slurm", || node.0.printed().contains("SLURM_CONF").then_some(()));
    let slurm = |program: &str, line: &str| {
        scratch.spawn(
            scratch.program(program, line).env("SLURM_CONF", scratch.path("slurm/slurm.conf")),
        )
    };
    let cluster = |line: &str| {
        let mut command =
            scratch.command(&format!("cluster {line} --scheduler slurm --run 'my run' --json"));
        let filters = [("SQUEUE_STATES", "FAILED"), ("SCANCEL_STATE", "SUSPENDED")];
        scratch.spawn(command.env("SLURM_CONF", scratch.path("slurm/slurm.conf")).envs(filters))
    };
    let await_running = |count: usize| {
        eventually("the jobs", || {
            Some(cluster("status").json()["jobs"].take()).filter(|jobs| {
                items(jobs).len() == count
                    && items(jobs).iter().all(|job| job["state"] == "RUNNING")
            })
        })
    };
    let latest = || number(&scratch.json("checkpoints show 'my run@latest'")["step"]) as u64;

    let up = "up --config small.toml --actors 2 --set cluster.slurm.host=127.0.0.1 --set cluster.tls=true";
    cluster(&format!("{up} --steps 1000000 --set warm_start.fraction=0.00001")).json();
    cluster(up).fails(2, "already has jobs");
    let jobs = await_running(4);
    let id = |role: &str| {
        items(&jobs).iter().find(|job| job["role"] == role).unwrap()["id"]
            .as_str()
            .unwrap()
            .to_string()
    };
    scratch.await_step("my run", 20);
    slurm("scancel", &id("actor")).output();
    await_running(3);
    // As Slurm does shortly before the time limit.
    slurm("scancel", &format!("--batch --signal=USR1 {}", id("learner"))).output();
    eventually("the learner to stop", || {
        let state =
            slurm("squeue", &format!("--noheader --format=%T --jobs={}", id("learner"))).output();
        (state.trim() == "PENDING").then_some(())
    });
    // Slurm would wait two minutes. It refuses a job that starts in the second in which it was stopped.
    std::thread::sleep(std::time::Duration::from_secs(3));
    eventually("the requeue", || {
        slurm("scontrol", &format!("update JobId={} StartTime=now", id("learner"))).status();
        scratch.read("my run/cluster/learner.log").contains("resuming").then_some(())
    });
    scratch.await_step("my run", latest() + 20);

    cluster("down").json();
    assert_eq!(slurm("squeue", "--noheader").output(), "");
    assert!(!scratch.path("my run/endpoints.json").exists(), "the learner had time to save");
    let steps = latest() + 15;
    cluster(&format!("{up} --steps {steps}")).json();
    await_running(0);
    let last = scratch.json("checkpoints show 'my run@latest'");
    assert!(last["step"] == steps && last["evaluation"].is_object(), "{last}");

    let sweep = "sweep --scheduler slurm --config small.toml --init 'my run@latest' --run grid --steps 10 --seeds 1 \
                 --vary grpo.beta=0,0.1 --set cluster.actors=1 --set cluster.slurm.host=127.0.0.1 --json";
    let swept = scratch
        .spawn(scratch.command(sweep).env("SLURM_CONF", scratch.path("slurm/slurm.conf")))
        .json();
    let games: Vec<_> =
        items(&swept["arms"]).iter().map(|arm| &arm["matches"][0]["games"]).collect();
    assert!(
        games == [8, 8] && scratch.path("grid/grpo.beta=0.1,seed=0/cluster/learner.log").exists(),
        "{swept}"
    );
}
