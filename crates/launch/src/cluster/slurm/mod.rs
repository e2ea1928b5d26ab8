//! A run as three Slurm jobs, which find each other through its directory on a shared file system.

mod folder;
mod partition;
mod submission;

use std::path::Path;
use std::time::{Duration, Instant};

use outply_proto::Token;
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::{Settings, quoted};
use outply_run::store::{FORMAT, Run, Status, Writer, resolve};

use self::folder::{Clusters, Folder, SETTINGS, TOKEN};
use self::submission::{Submission, Submitted, job_name};
use super::Standing;
use super::command::CommandLine;
use super::report::{Job, Report};
use super::settings::{ClusterSettings, sbatch_option, suits_light_worker};

const ROLES: [&str; 3] = ["learner", "actor", "evaluator"];
const DOWN_TIMEOUT: Duration = Duration::from_secs(120);

pub fn up(
    settings: Settings,
    cluster: &ClusterSettings,
    token: Option<Token>,
    loader: &Loader,
    dry_run: bool,
) -> Result<Report, Error> {
    // With links resolved, every spelling of the path names the same jobs.
    let (run, config) = (&resolve(&settings.run)?, &settings.config);
    if let Some(init) =
        config.init.as_ref().filter(|init| !settings.resumes && !init.contains("://"))
    {
        loader.load(init)?;
    }
    if settings.is_design_unknown {
        return Err(Error::input(
            "--init cannot be read from here, and its design decides the defaults; name that with \
             --set model.design=NAME",
        ));
    }
    let learner_program = std::env::current_exe()?;
    let light = Some(learner_program.with_file_name("outply-worker"));
    let worker_program = light.filter(|path| path.is_file() && suits_light_worker(&settings));
    let worker_program = worker_program.unwrap_or(learner_program.clone());
    let (minutes, has_class) = (config.minutes, config.model.class.is_some());
    let submission =
        Submission { run, cluster, minutes, has_class, learner_program, worker_program };
    let (toml, folder) = (toml::to_string(config)?, Folder::of(run));
    let mut report = Report { run: run.clone(), ..Report::default() };
    if dry_run {
        report.plan.push(format!("# {}\n{toml}", folder.path(SETTINGS).display()));
        report.plan.extend(ROLES.map(|role| describe(&submission, role)));
        return Ok(report);
    }
    // A login node seldom has a driver, so the set-up there chooses libtorch without CUDA.
    if cluster.learner_gpus > 0 {
        outply_model::load_cuda_libraries().map_err(Error::Input)?;
    }
    if !jobs(run)?.is_empty() {
        return Err(Error::Input(format!(
            "{} already has jobs; `outply cluster down` stops them",
            run.display()
        )));
    }
    prepare(run, &toml, token, cluster.tls)?;
    report.jobs = submit(&submission).inspect_err(|_| drop(down(run, false)))?;
    let name = quoted(&run.display().to_string());
    report.notes = vec![
        format!("Logs:    {}", folder.0.display()),
        format!("Jobs:    outply cluster status --scheduler slurm --run {name}"),
        format!("Follow:  outply status {name}"),
        format!("Charts:  outply dashboard {name}"),
    ];
    Ok(report)
}

/// A role's submission, as a shell would make it.
fn describe(submission: &Submission, role: &str) -> String {
    let options = &submission.cluster.slurm.learner_options;
    let cluster = sbatch_option(options, "--clusters", Some("-M")).map(String::from);
    let learner = (role != "learner").then_some(Submitted { id: "LEARNER_JOB".into(), cluster });
    let (sbatch, script) = (submission.sbatch(role, learner.as_ref()), submission.script(role));
    format!("{sbatch} <<'SCRIPT'\n{script}SCRIPT")
}

fn prepare(run: &Path, toml: &str, token: Option<Token>, tls: bool) -> Result<(), Error> {
    let (writer, folder) = (Writer::lock(run)?, Folder::of(run));
    if Run::open(run).is_err() {
        writer.write_config(toml)?;
    }
    // A run that had finished would otherwise make the new workers exit at once.
    writer.write_snapshot(&Status { format: FORMAT, ..Status::default() })?;
    folder.prepare(toml, token)?;
    if tls { folder.make_certificate() } else { Ok(()) }
}

fn submit(submission: &Submission) -> Result<Vec<Job>, Error> {
    let (mut learner, mut clusters, mut jobs) = (None, Clusters::new(), Vec::new());
    for role in ROLES {
        let printed = submission.sbatch(role, learner.as_ref()).run(&submission.script(role))?;
        let job = Submitted::parse(&printed);
        clusters.insert(job.cluster.clone());
        Folder::of(submission.run).set_clusters(clusters.clone())?;
        let (id, detail) = (job.id.clone(), job.cluster.clone().unwrap_or_default());
        jobs.push(Job { id, role: role.into(), state: "SUBMITTED".into(), detail });
        learner.get_or_insert(job);
    }
    Ok(jobs)
}

/// `command`, once for each cluster that holds jobs of the run.
fn on_each_cluster(run: &Path, command: &[&str]) -> Result<Vec<CommandLine>, Error> {
    let on = |cluster: Option<String>| {
        CommandLine::new(command.to_vec()).with(cluster.map(|name| format!("--clusters={name}")))
    };
    Ok(Folder::of(run).clusters()?.into_iter().map(on).collect())
}

fn jobs(run: &Path) -> Result<Vec<Job>, Error> {
    let names = format!("--name={}", ROLES.map(|role| job_name(run, role)).join(","));
    let squeue = [
        "squeue",
        "--me",
        "--all",
        "--noheader",
        "--array",
        "--sort=i",
        "--format=%i|%j|%T|%R",
        &names,
    ];
    let printed: String = on_each_cluster(run, &squeue)?
        .iter()
        .map(|squeue| squeue.run(""))
        .collect::<Result<_, _>>()?;
    let job = |line: &str| {
        let [id, name, state, detail] = line.splitn(4, '|').collect::<Vec<_>>().try_into().ok()?;
        Some(Job {
            id: id.into(),
            role: name.rsplit('-').next()?.into(),
            state: state.into(),
            detail: detail.into(),
        })
    };
    Ok(printed.lines().filter_map(job).collect())
}

pub fn standing(run: &Path) -> Result<Standing, Error> {
    if !jobs(&resolve(run)?)?.is_empty() {
        return Ok(Standing::Active);
    }
    Ok(if Run::open(run).is_ok_and(|run| run.is_finished()) {
        Standing::Finished
    } else {
        Standing::Idle
    })
}

pub fn status(run: &Path) -> Result<Report, Error> {
    let run = resolve(run)?;
    let (jobs, mut notes) = (jobs(&run)?, Vec::new());
    notes.extend(jobs.is_empty().then(|| format!("{} has no jobs.", run.display())));
    if let Ok(directory) = Run::open(&run) {
        if let Some(Status { activity, phase, step, done, .. }) =
            directory.snapshot().filter(|status: &Status| status.step > 0)
        {
            notes.push(format!(
                "Last report: {activity:?}, {phase}, step {step}, {:.0}% of the budget.",
                100.0 * done
            ));
        }
        notes.extend(
            directory
                .endpoints()
                .ok()
                .map(|at| format!("Dashboard: {} (the password is in cluster/{TOKEN})", at.http)),
        );
        notes.push(format!("Logs: {}", Folder::of(&run).0.display()));
    }
    Ok(Report { run, jobs, notes, ..Report::default() })
}

pub fn down(run: &Path, dry_run: bool) -> Result<Report, Error> {
    let run = resolve(run)?;
    // Workers first: cancelling the learner's job would release those that wait for it.
    let (user, mut cancels) =
        (format!("--user={}", rustix::process::getuid().as_raw()), Vec::new());
    for role in ROLES.into_iter().rev() {
        let name = format!("--name={}", job_name(&run, role));
        cancels.extend(on_each_cluster(&run, &["scancel", &user, &name])?);
    }
    if dry_run {
        return Ok(Report {
            plan: cancels.iter().map(ToString::to_string).collect(),
            run,
            ..Report::default()
        });
    }
    let (count, began) = (jobs(&run)?.len(), Instant::now());
    cancels.into_iter().try_for_each(|cancel| cancel.run("").map(drop))?;
    while !jobs(&run)?.is_empty() {
        if began.elapsed() >= DOWN_TIMEOUT {
            let advice = "the jobs are cancelled, but Slurm has yet to end them; see squeue";
            return Err(Error::Failed(advice.into()));
        }
        std::thread::sleep(Duration::from_millis(500));
    }
    let notes = vec![format!(
        "Jobs stopped: {count}. {} is kept, and `outply cluster up` resumes it.",
        run.display()
    )];
    Ok(Report { run, notes, ..Report::default() })
}
