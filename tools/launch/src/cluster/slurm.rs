//! A run as three Slurm jobs, which find each other through its directory on a shared file system.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use outply_checkpoints::Loader;
use outply_config::{Settings, quoted};
use outply_proto::Token;
use outply_store::{FORMAT, Run, Status, Writer, replace_file};

use super::command::CommandLine;
use super::report::{Job, Report};
use super::settings::ClusterSettings;
use crate::LaunchError;

const ROLES: [&str; 3] = ["learner", "actor", "evaluator"];
const FOLDER: &str = "cluster";
/// Added to the run's minutes for the jobs' time limit: starting up, and the last matches.
const SPARE_MINUTES: f64 = 30.0;
const DOWN_TIMEOUT: Duration = Duration::from_secs(120);

/// Slurm requeues a job that is pre-empted or loses its node. This restarts one that crashes.
const SCRIPT: &str = r#"#!/bin/bash
# The trap makes the shell wait, on SIGTERM, until the role has saved.
trap exit TERM
for pause in 1 5 15 60 0; do
    COMMAND
    status=$?
    # 0: the run is over. 2: bad input, which another try would not mend.
    if ((status == 0 || status == 2)); then break; fi
    sleep "$pause"
done
exit "$status"
"#;

/// The run's path with links resolved as far as it exists, so that every spelling names the same jobs.
fn canonical(run: &Path) -> Result<PathBuf, LaunchError> {
    let run = std::path::absolute(run)?;
    let resolved = |base: &Path| {
        Some(base.canonicalize().ok()?.join(run.strip_prefix(base).ok()?).components().collect())
    };
    Ok(run.ancestors().find_map(resolved).unwrap_or(run))
}

fn job_name(run: &Path, role: &str) -> String {
    format!("outply-{:.10}-{role}", outply_store::sha256(run.as_os_str().as_encoded_bytes()))
}

fn command(run: &Path, cluster: &ClusterSettings, role: &str) -> Result<CommandLine, LaunchError> {
    let program = std::env::current_exe()?.display().to_string();
    let (folder, host) = (run.join(FOLDER), cluster.slurm.host.as_deref().unwrap_or("0.0.0.0"));
    let token = format!("--token-file={}", folder.join("token").display());
    let command = CommandLine::new([program, role.into(), token, "--fail-if-interrupted".into()]);
    if role == "learner" {
        let config = format!("--config={}", folder.join("config.toml").display());
        return Ok(command
            .with([
                format!("--run={}", run.display()),
                config,
                format!("--threads={}", cluster.learner_cpus),
            ])
            .with([format!("--listen={host}:0"), format!("--http={host}:0")])
            .with(cluster.mirror.iter().map(|url| format!("--mirror={url}"))));
    }
    let size = if role == "actor" {
        format!("--engines={}", cluster.engines())
    } else {
        format!("--threads={}", cluster.evaluator_cpus)
    };
    Ok(command
        .with([
            format!("--learner={}", run.display()),
            format!("--patience={}", cluster.patience_seconds),
            size,
        ])
        .with(["--device=cpu"])
        .with(cluster.slurm.engine.iter().map(|path| format!("--engine={}", path.display()))))
}

/// `learner` is the job that a worker waits for.
fn sbatch(
    run: &Path,
    cluster: &ClusterSettings,
    minutes: Option<f64>,
    role: &str,
    learner: Option<&str>,
) -> CommandLine {
    let (count, cpus) = match role {
        "actor" => (cluster.actors, cluster.actor_cpus),
        "evaluator" => (cluster.evaluators, cluster.evaluator_cpus),
        _ => (1, cluster.learner_cpus),
    };
    // Some sites export nothing by default, and a job needs the mirror's keys and the wheel's libtorch.
    let sbatch =
        CommandLine::new(["sbatch", "--parsable", "--requeue", "--open-mode=append", "--ntasks=1"])
            .with(["--export=ALL"])
            .with([
                format!("--job-name={}", job_name(run, role)),
                format!("--cpus-per-task={cpus}"),
            ])
            .with([format!("--chdir={}", run.join(FOLDER).display())])
            .with(minutes.map(|minutes| format!("--time={:.0}", (minutes + SPARE_MINUTES).ceil())));
    match learner {
        None => sbatch
            .with(["--output=learner.log"])
            .with(
                (cluster.learner_gpus > 0 && !cluster.slurm.reserves_gpu())
                    .then(|| format!("--gres=gpu:{}", cluster.learner_gpus)),
            )
            .with(&cluster.slurm.learner_options),
        Some(learner) => sbatch
            .with([
                format!("--output={role}-%a.log"),
                format!("--array=1-{count}"),
                format!("--dependency=after:{learner}"),
            ])
            .with(&cluster.slurm.worker_options),
    }
}

pub fn up(
    Settings { run, config, resumes, .. }: Settings,
    cluster: &ClusterSettings,
    token: Option<Token>,
    loader: &Loader,
    dry_run: bool,
) -> Result<Report, LaunchError> {
    let run = canonical(&run)?;
    if let Some(init) = config.init.as_ref().filter(|init| !resumes && !init.contains("://")) {
        loader.load(init)?;
    }
    let script = |role| {
        Ok::<_, LaunchError>(SCRIPT.replace("COMMAND", &command(&run, cluster, role)?.to_string()))
    };
    let (settings, mut report) =
        (toml::to_string(&config)?, Report { run: run.clone(), ..Report::default() });
    if dry_run {
        report
            .plan
            .push(format!("# {}\n{settings}", run.join(FOLDER).join("config.toml").display()));
        for role in ROLES {
            let sbatch = sbatch(
                &run,
                cluster,
                config.minutes,
                role,
                (role != "learner").then_some("LEARNER_JOB"),
            );
            report.plan.push(format!("{sbatch} <<'SCRIPT'\n{}SCRIPT", script(role)?));
        }
        return Ok(report);
    }
    if !jobs(&run)?.is_empty() {
        return Err(LaunchError::Input(format!(
            "{} already has jobs; `outply cluster down` stops them",
            run.display()
        )));
    }
    prepare(&run, &settings, token)?;
    for role in ROLES {
        let learner = report.jobs.first().map(|job| job.id.as_str());
        let submitted = sbatch(&run, cluster, config.minutes, role, learner).run(&script(role)?);
        let printed = submitted.inspect_err(|_| drop(down(&run, false)))?;
        let id = printed.trim().split(';').next().unwrap_or_default().into();
        report.jobs.push(Job {
            id,
            role: role.into(),
            state: "SUBMITTED".into(),
            detail: String::new(),
        });
    }
    let name = quoted(&run.display().to_string());
    report.notes = vec![
        format!("Logs:    {}", run.join(FOLDER).display()),
        format!("Follow:  outply cluster status --scheduler slurm --run {name}"),
        format!("Charts:  outply dashboard {name}"),
    ];
    Ok(report)
}

/// Writes what the jobs read. Only the user can read the token.
fn prepare(run: &Path, settings: &str, token: Option<Token>) -> Result<(), LaunchError> {
    let (writer, folder) = (Writer::lock(run)?, run.join(FOLDER));
    if Run::open(run).is_err() {
        writer.write_config(settings)?;
    }
    // A run that had finished would otherwise make the new workers exit at once.
    writer.write_snapshot(&Status { format: FORMAT, ..Status::default() })?;
    std::fs::create_dir_all(&folder)?;
    replace_file(&folder.join("config.toml"), settings.as_bytes())?;
    let secret = token.map_or_else(
        || outply_store::sha256(&rand::random::<[u8; 32]>()).into(),
        |token| token.expose().to_vec(),
    );
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(&secret)?;
    file.persist(folder.join("token")).map_err(std::io::Error::from)?;
    Ok(())
}

fn jobs(run: &Path) -> Result<Vec<Job>, LaunchError> {
    let names = format!("--name={}", ROLES.map(|role| job_name(run, role)).join(","));
    let printed = CommandLine::new([
        "squeue",
        "--me",
        "--all",
        "--noheader",
        "--array",
        "--sort=i",
        "--format=%i|%j|%T|%R",
        &names,
    ])
    .run("")?;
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

pub fn status(run: &Path) -> Result<Report, LaunchError> {
    let run = canonical(run)?;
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
                .map(|at| format!("Dashboard: {} (the password is in {FOLDER}/token)", at.http)),
        );
        notes.push(format!("Logs: {}", run.join(FOLDER).display()));
    }
    Ok(Report { run, jobs, notes, ..Report::default() })
}

pub fn down(run: &Path, dry_run: bool) -> Result<Report, LaunchError> {
    let run = canonical(run)?;
    // Workers first: cancelling the learner's job would release those that wait for it.
    let cancels = ROLES.into_iter().rev().map(|role| {
        CommandLine::new([
            "scancel".into(),
            format!("--user={}", rustix::process::getuid().as_raw()),
            format!("--name={}", job_name(&run, role)),
        ])
    });
    if dry_run {
        return Ok(Report {
            plan: cancels.map(|cancel| cancel.to_string()).collect(),
            run,
            ..Report::default()
        });
    }
    let (count, began) = (jobs(&run)?.len(), Instant::now());
    cancels.into_iter().try_for_each(|cancel| cancel.run("").map(drop))?;
    while !jobs(&run)?.is_empty() {
        if began.elapsed() >= DOWN_TIMEOUT {
            let advice = "the jobs are cancelled, but Slurm has yet to end them; see squeue";
            return Err(LaunchError::Failed(advice.into()));
        }
        std::thread::sleep(Duration::from_millis(500));
    }
    let notes = vec![format!(
        "Jobs stopped: {count}. {} is kept, and `outply cluster up` resumes it.",
        run.display()
    )];
    Ok(Report { run, notes, ..Report::default() })
}
