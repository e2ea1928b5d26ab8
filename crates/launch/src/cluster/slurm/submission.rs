//! What each role's job is: its `sbatch` options, its script and its command.

use std::path::{Path, PathBuf};

use super::folder::{CERTIFICATE, Folder, KEY, SETTINGS, TOKEN};
use super::partition::Limits;
use crate::cluster::command::CommandLine;
use crate::cluster::settings::{ClusterSettings, sbatch_option};

const SCRIPT: &str = include_str!("job.sh");
/// Unlike `set -e`, this does not reach into functions such as `module`, whose commands may fail harmlessly.
const ON_FAILURE: &str = "trap 'echo error: cluster.slurm.prologue failed >&2; exit 2' ERR";
/// Added to the run's minutes for the learner's time limit: starting up, and the last matches.
const SPARE_MINUTES: f64 = 30.0;
/// A run of `steps` asks for a day, and takes as little as an hour if the partition allows no more.
const UNKNOWN_MINUTES: [f64; 2] = [60.0, 1440.0];
/// Memory in MB, as in the Helm chart. The needs of a user's class are unknown, so it gets more.
const LEARNER_MEMORY: usize = 8192;
const CLASS_MEMORY: usize = 32_768;
const WORKER_MEMORY: usize = 1280;
const ENGINE_MEMORY: usize = 256;

pub fn job_name(run: &Path, role: &str) -> String {
    format!("outply-{:.10}-{role}", outply_run::store::sha256(run.as_os_str().as_encoded_bytes()))
}

/// A job, as `sbatch --parsable` prints it: `ID`, or `ID;CLUSTER` on a site with several.
pub struct Submitted {
    pub id: String,
    pub cluster: Option<String>,
}

impl Submitted {
    pub fn parse(printed: &str) -> Self {
        let mut parts = printed.trim().split(';').map(String::from);
        Self { id: parts.next().unwrap_or_default(), cluster: parts.next() }
    }
}

pub struct Submission<'a> {
    pub run: &'a Path,
    pub cluster: &'a ClusterSettings,
    pub minutes: Option<f64>,
    pub has_class: bool,
    pub learner_program: PathBuf,
    pub worker_program: PathBuf,
}

impl Submission<'_> {
    pub fn script(&self, role: &str) -> String {
        let prologue = self.cluster.slurm.prologue.as_deref().unwrap_or_default();
        let clusters = sbatch_option(&self.cluster.slurm.learner_options, "--clusters", Some("-M"));
        let learner_job = CommandLine::new([format!("--name={}", job_name(self.run, "learner"))])
            .with(clusters.map(|names| format!("--clusters={names}")));
        let metrics = CommandLine::new([self.run.join("metrics.jsonl").display().to_string()]);
        let definitions = format!(
            "prologue() {{\n{ON_FAILURE}\n{prologue}\ntrap - ERR\n}}\nrole=(\n    {}\n)\n\
             learner_job=({learner_job})\nmetrics={metrics}",
            self.command(role),
        );
        SCRIPT.replace("# DEFINITIONS", &definitions)
    }

    fn command(&self, role: &str) -> CommandLine {
        let Self { run, cluster, .. } = self;
        let flag = |name: &str, path: &Path| format!("--{name}={}", path.display());
        let file = |name: &str, file: &str| flag(name, &Folder::of(run).path(file));
        let program = if role == "learner" { &self.learner_program } else { &self.worker_program };
        let command = CommandLine::new([program.display().to_string(), role.into()])
            .with([file("token-file", TOKEN), "--fail-if-interrupted".into()]);
        if role == "learner" {
            let host = cluster.slurm.host.as_deref().unwrap_or("0.0.0.0");
            let tls = cluster.tls.then(|| [file("tls-cert", CERTIFICATE), file("tls-key", KEY)]);
            return command
                .with([flag("run", run), file("config", SETTINGS)])
                .with([format!("--threads={}", cluster.learner_cpus)])
                .with([format!("--listen={host}:0"), format!("--http={host}:0")])
                .with(tls.into_iter().flatten())
                .with(cluster.mirror.iter().map(|url| format!("--mirror={url}")));
        }
        let size = if role == "actor" {
            format!("--engines={}", cluster.engines())
        } else {
            format!("--threads={}", cluster.evaluator_cpus)
        };
        command
            .with([flag("learner", run), format!("--patience={}", cluster.patience_seconds), size])
            .with(["--device=cpu"])
            .with(cluster.tls.then(|| file("tls-ca", CERTIFICATE)))
            .with(cluster.slurm.engine.iter().map(|path| flag("engine", path)))
    }

    /// `learner` is the job that a worker waits for. The user's options come last, and so win.
    pub fn sbatch(&self, role: &str, learner: Option<&Submitted>) -> CommandLine {
        let (cluster, slurm) = (self.cluster, &self.cluster.slurm);
        let (count, cpus, options) = match role {
            "actor" => (cluster.actors, cluster.actor_cpus, &slurm.worker_options),
            "evaluator" => (cluster.evaluators, cluster.evaluator_cpus, &slurm.worker_options),
            _ => (1, cluster.learner_cpus, &slurm.learner_options),
        };
        let has_own_time = sbatch_option(options, "--time", Some("-t")).is_some();
        let has_own_memory = options
            .iter()
            .any(|option| option.starts_with("--mem") && !option.starts_with("--mem-bind"));
        // A job can only depend on one of its own cluster.
        let learners_cluster = learner.and_then(|learner| learner.cluster.as_deref());
        let own_cluster = sbatch_option(options, "--clusters", Some("-M"));
        let is_beside = own_cluster.is_none_or(|name| Some(name) == learners_cluster);
        let beside =
            learners_cluster.filter(|_| is_beside).map(|name| format!("--clusters={name}"));
        let limits = Limits::of_job(&[beside.as_slice(), options].concat());
        let sbatch = CommandLine::new([
            "sbatch",
            "--parsable",
            "--requeue",
            "--open-mode=append",
            "--ntasks=1",
        ])
        // Some sites export nothing by default, and a job needs the mirror's keys and the wheel's libtorch.
        .with(["--export=ALL", "--signal=B:USR1@60"])
        .with([format!("--job-name={}", job_name(self.run, role))])
        .with([format!("--cpus-per-task={cpus}")])
        .with([format!("--chdir={}", Folder::of(self.run).0.display())])
        .with(self.time_limit(learner.is_some(), &limits).filter(|_| !has_own_time))
        .with(self.memory(role, &limits).filter(|_| !has_own_memory));
        let Some(learner) = learner else {
            let gpus = Some(cluster.learner_gpus).filter(|&gpus| gpus > 0 && !slurm.reserves_gpu());
            let gres = gpus.map(|gpus| format!("--gres=gpu:{gpus}"));
            return sbatch.with(["--output=learner.log"]).with(gres).with(options);
        };
        sbatch
            .with([format!("--output={role}-%a.log"), format!("--array=1-{count}")])
            .with(beside)
            .with(is_beside.then(|| format!("--dependency=after:{}", learner.id)))
            .with(options)
    }

    /// A worker's clock runs on while a requeued learner waits, so it asks for twice as long. `--time-min`
    /// lets Slurm give less than `--time`, and a job that reaches its limit requeues itself.
    fn time_limit(&self, is_worker: bool, limits: &Limits) -> impl Iterator<Item = String> + use<> {
        let known = |minutes: f64| [(minutes + SPARE_MINUTES).ceil(); 2];
        let [least, most] = self.minutes.map_or(UNKNOWN_MINUTES, known);
        let most = if is_worker { 2.0 * most } else { most };
        let allowed = limits.minutes.map_or(f64::INFINITY, |minutes| minutes as f64);
        let (least, most) = (least.min(allowed), most.min(allowed));
        let shorter = (least < most).then(|| format!("--time-min={least:.0}"));
        [format!("--time={most:.0}")].into_iter().chain(shorter)
    }

    /// Where Slurm tracks memory, a job that asks for none takes a whole node's. That is still the best that
    /// can be had where no node has enough.
    fn memory(&self, role: &str, limits: &Limits) -> Option<String> {
        let needed = match role {
            "actor" => WORKER_MEMORY + ENGINE_MEMORY * self.cluster.engines(),
            "evaluator" => WORKER_MEMORY + ENGINE_MEMORY * self.cluster.evaluator_cpus,
            _ if self.has_class => CLASS_MEMORY,
            _ => LEARNER_MEMORY,
        };
        limits
            .megabytes
            .is_none_or(|most| needed as u64 <= most)
            .then(|| format!("--mem={needed}M"))
    }
}
