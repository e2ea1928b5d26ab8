//! The jobs that `outply cluster` gives Slurm, and their script under the signals that Slurm sends.

use rustix::process::Signal;

use crate::rig::*;

/// The `sbatch` line and the script of the learner, the actors and the evaluators.
fn jobs(scratch: &Scratch, flags: &str) -> [(Vec<String>, String); 3] {
    let plan = scratch.json(&format!("cluster up --scheduler slurm --dry-run --run run {flags}"));
    [1, 2, 3].map(|at| {
        let (line, script) =
            plan["plan"][at].as_str().unwrap().split_once(" <<'SCRIPT'\n").unwrap();
        (shlex::split(line).unwrap(), script.strip_suffix("SCRIPT").unwrap().into())
    })
}

fn options<'a>(sbatch: &'a [String], start: &str) -> Vec<&'a str> {
    sbatch.iter().map(String::as_str).filter(|word| word.starts_with(start)).collect()
}

#[test]
fn every_job_has_a_time_limit_and_workers_a_longer_one() {
    let scratch = Scratch::new();
    let own = "--steps 5 --set 'cluster.slurm.learner_options=[\"-t\", \"20\"]'";
    for (flags, learner, worker) in [
        ("--minutes 60", &["--time=90"][..], ["--time=180", "--time-min=90"]),
        ("--steps 5", &["--time=1440", "--time-min=60"], ["--time=2880", "--time-min=60"]),
        (own, &[], ["--time=2880", "--time-min=60"]),
    ] {
        let jobs = jobs(&scratch, flags);
        assert_eq!(options(&jobs[0].0, "--time"), learner);
        assert_eq!(options(&jobs[1].0, "--time"), worker);
    }
}

#[test]
fn jobs_ask_for_memory_and_for_no_more_than_their_partition_allows() {
    let scratch = Scratch::new();
    let own = "--set 'cluster.slurm.worker_options=[\"--mem-per-cpu=1G\", \"-p\", \"short\"]'";
    let east = "--set 'cluster.slurm.learner_options=[\"--clusters=east\"]'";
    for (partition, flags, learner, actor) in [
        ("main*|infinite|64000", east, "--time=20", "--time=20 --mem=2048M"),
        (
            "main*|infinite|64000",
            "",
            "--time=90 --mem=8192M",
            "--time=180 --time-min=90 --mem=2048M",
        ),
        ("main*|2:00:00|4000", "", "--time=90", "--time=120 --time-min=90 --mem=2048M"),
        ("main*|30:00|1", "", "--time=30", "--time=30"),
        ("short|30:00|64000", own, "--time=90 --mem=8192M", "--time=30 --mem-per-cpu=1G"),
    ] {
        scratch.script(
            "bin/sinfo",
            &format!(
                "case \"$*\" in *east*) echo 'far*|20:00|4000';; *) echo '{partition}';; esac"
            ),
        );
        let line = format!(
            "cluster up --scheduler slurm --dry-run --minutes 60 --set cluster.actor_cpus=4 {flags}"
        );
        let plan = scratch.text(scratch.command(&line).env("PATH", fake_slurm(&scratch)));
        let asked = |line: &str| {
            let words = line.split(' ').map(|word| word.trim_matches('\''));
            words
                .filter(|it| it.starts_with("--time") || it.starts_with("--mem"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let jobs: Vec<_> =
            plan.lines().filter(|line| line.starts_with("sbatch")).map(asked).collect();
        assert_eq!(jobs[..2], [learner, actor], "{partition}");
    }
}

/// Slurm's commands, which log their arguments. They stand in for a site with several clusters, which needs a
/// database, and for the moments that only a long queue brings.
fn fake_slurm(scratch: &Scratch) -> String {
    let log = "echo \"${0##*/} $*\" >>calls";
    scratch.script("bin/sbatch", &format!("{log}; cat >/dev/null; touch queued; echo '7;east'"));
    scratch.script("bin/scancel", &format!("{log}; [[ $* != *--clusters=east* ]] || rm -f queued"));
    scratch.script("bin/scontrol", log);
    scratch.script(
        "bin/squeue",
        "[[ -e queued && $* =~ --clusters=east|PENDING ]] && printf 'CLUSTER: east\\n7|x-learner|PENDING|\\n'; true",
    );
    format!("{}:{}", scratch.path("bin").display(), std::env::var("PATH").unwrap())
}

#[test]
fn jobs_on_another_cluster_are_seen_and_stopped() {
    let scratch = Scratch::new();
    let path = fake_slurm(&scratch);
    let cluster = |line: &str| {
        let line = format!("cluster {line} --scheduler slurm --run run --json");
        scratch.spawn(scratch.command(&line).env("PATH", &path))
    };
    let up = "up --set 'cluster.slurm.learner_options=[\"--clusters=east,west\"]'";
    cluster(up).json();
    assert_eq!(scratch.read("calls").matches("--clusters=east --dependency=after:7").count(), 2);
    assert_eq!(cluster("status").json()["jobs"][0]["state"], "PENDING");
    cluster(up).fails(2, "already has jobs");
    cluster("down").json();
    assert!(items(&cluster("status").json()["jobs"]).is_empty());
}

/// Starts a role's script as Slurm would, with the files that `up` writes.
fn start_job(scratch: &Scratch, flags: &str, at: usize) -> Process {
    let flags = format!("--config small.toml --set cluster.slurm.host=127.0.0.1 {flags}");
    let path = fake_slurm(scratch);
    if !scratch.path("run").exists() {
        let line = format!("cluster up --scheduler slurm --run run {flags}");
        scratch.text(scratch.command(&line).env("PATH", &path));
        std::fs::remove_file(scratch.path("queued")).unwrap();
    }
    scratch.write(&format!("job-{at}"), &jobs(scratch, &flags)[at].1);
    let mut job = scratch.program("bash", &format!("job-{at}"));
    if at > 0 {
        job.env("SLURM_ARRAY_JOB_ID", "8").env("SLURM_ARRAY_TASK_ID", "3");
    }
    scratch.spawn(job.env("PATH", path).env("SLURM_JOB_ID", "7"))
}

#[test]
fn a_signal_to_the_script_alone_saves_the_run_and_the_time_limit_also_requeues_it() {
    for (sent, requeues) in [(Signal::TERM, 0), (Signal::USR1, 1)] {
        let scratch = Scratch::new();
        let flags = "--minutes 60 --set checkpoint.every_steps=100000 --set cluster.tls=true";
        let mut jobs = [0, 1].map(|at| start_job(&scratch, flags, at));
        scratch.await_step("run", 3);
        assert!(scratch.endpoints("run").0.starts_with("https://"));
        for job in &mut jobs {
            let role = children(job.id())[0].0;
            signal(job.id(), sent);
            assert!(job.status() == Some(1) && !is_running(role), "{}", job.log());
        }
        let status = scratch.json("status run");
        assert!(status["state"] == "stopped" && status["saved"] == status["step"], "{status}");
        for id in ["7", "8_3"] {
            assert_eq!(
                scratch.read("calls").matches(&format!("scontrol requeue {id}\n")).count(),
                requeues
            );
        }
    }
}

#[test]
fn a_learner_that_took_no_step_is_not_requeued_at_its_time_limit() {
    let scratch = Scratch::new();
    let mut job = start_job(&scratch, "--steps 100", 0);
    scratch.endpoints("run");
    signal(job.id(), Signal::USR1);
    job.fails(1, "took no step");
    assert!(!scratch.read("calls").contains("scontrol"));
}

#[test]
fn a_worker_whose_learner_is_still_in_the_queue_goes_back_there() {
    let scratch = Scratch::new();
    let mut job = start_job(&scratch, "--set cluster.patience_seconds=1", 2);
    scratch.write("queued", "");
    job.fails(1, "no learner is running");
    assert!(scratch.read("calls").contains("scontrol requeue 8_3"));
}

#[test]
fn the_prologue_runs_in_the_roles_shell_and_its_failure_ends_the_job() {
    let scratch = Scratch::new();
    let prologue = |code: &str| format!("--set 'cluster.slurm.prologue={code}'");
    start_job(&scratch, &prologue("ls absent; true"), 0).fails(2, "prologue failed");
    let job = start_job(&scratch, &prologue("export SITE=loaded"), 0);
    scratch.endpoints("run");
    let environment = std::fs::read(format!("/proc/{}/environ", children(job.id())[0].0)).unwrap();
    assert!(String::from_utf8_lossy(&environment).contains("SITE=loaded\0"));
}
