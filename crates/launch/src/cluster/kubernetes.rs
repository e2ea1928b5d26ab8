//! A run as a release of the Helm chart in deploy/helm, a copy of which is built in.

use std::path::Path;

use outply_model::DeviceChoice;
use outply_proto::Token;
use outply_run::Error;
use outply_run::config::{Settings, quoted};
use serde_json::{Value, json};

use super::Standing;
use super::command::CommandLine;
use super::report::{Job, Report};
use super::settings::{ClusterSettings, Kubernetes, suits_light_worker};

macro_rules! chart {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../../deploy/helm/outply/", $name)))),*] };
}

const CHART: [(&str, &str); 9] = chart!(
    "Chart.yaml",
    "values.yaml",
    "values.schema.json",
    "templates/_pod.tpl",
    "templates/dashboard.yaml",
    "templates/learner.yaml",
    "templates/monitor.yaml",
    "templates/secret.yaml",
    "templates/workers.yaml"
);
/// Where the learner's pod has the value `classSource`.
const CLASS_FILE: &str = "/etc/outply/config/network.py";
/// With the longest suffix, a job's name stays within Kubernetes's 63 characters.
const MAX_NAME: usize = 36;

/// The run directory is on the learner's volume, so `--run` only names the release.
fn release(run: &Path) -> Result<String, Error> {
    let name = run.file_name().unwrap_or_default().to_string_lossy();
    let is_fit = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if name.is_empty() || name.len() > MAX_NAME || name.ends_with('-') || !name.bytes().all(is_fit)
    {
        return Err(Error::Input(format!(
            "--run names the Kubernetes release, and {name:?} cannot; use up to {MAX_NAME} small letters, digits and inner hyphens"
        )));
    }
    Ok(format!("outply-{name}"))
}

fn command(program: &str, Kubernetes { namespace, context, .. }: &Kubernetes) -> CommandLine {
    let context_flag = if program == "helm" { "kube-context" } else { "context" };
    CommandLine::new([program])
        .with(namespace.iter().map(|namespace| format!("--namespace={namespace}")))
        .with(context.iter().map(|context| format!("--{context_flag}={context}")))
}

pub fn up(
    settings: &Settings,
    cluster: &ClusterSettings,
    token: Option<Token>,
    dry_run: bool,
) -> Result<Report, Error> {
    let name = release(&settings.run)?;
    let folder = tempfile::tempdir()?;
    let chart = folder.path().join("outply");
    std::fs::create_dir_all(chart.join("templates"))?;
    CHART.iter().try_for_each(|(file, text)| std::fs::write(chart.join(file), text))?;
    let own = folder.path().join("values.json");
    std::fs::write(&own, serde_json::to_string(&cluster.kubernetes.values)?)?;
    // The run is on a volume, so only its learner knows which of the other settings it already has.
    let mut given = settings.given.clone();
    if settings.config.device != DeviceChoice::Auto {
        given.insert("device".into(), settings.config.device.to_string().into());
    }
    let mut class_source = String::new();
    let named = given.get_mut("model").and_then(|model| model.get_mut("class"));
    if let Some((class, named)) = settings.config.class()?.zip(named) {
        class_source = std::fs::read_to_string(class.file)?;
        *named = format!("{CLASS_FILE}:{}", class.name).into();
    }
    let mut values = json!({
        "classSource": class_source,
        "run": settings.run,
        "config": toml::to_string(&given)?,
        "mirror": cluster.mirror.as_deref().unwrap_or_default(),
        "patienceSeconds": cluster.patience_seconds,
        "tls": cluster.tls,
        "lightWorkers": suits_light_worker(settings),
        "learner": { "gpus": cluster.learner_gpus, "cpus": cluster.learner_cpus },
        "actor": { "count": cluster.actors, "cpus": cluster.actor_cpus },
        "evaluator": { "count": cluster.evaluators, "cpus": cluster.evaluator_cpus },
    });
    // Values go in on stdin, which keeps the token off the command line.
    let helm = |verb: &[&str]| {
        command("helm", &cluster.kubernetes)
            .with(verb.to_vec())
            .with([name.clone(), chart.display().to_string()])
            .with(["--values=-".into(), format!("--values={}", own.display())])
    };
    let install = helm(&["upgrade", "--install"]);
    let mut report = Report { run: settings.run.clone(), ..Report::default() };
    if dry_run {
        values["token"] = "not-shown".into();
        report.plan.push(format!("# {install}"));
        report.plan.push(match helm(&["template"]).run(&values.to_string()) {
            Err(missing) if missing.is_bad_input() => {
                format!("# With helm on PATH this shows the manifests. Their values:\n{values:#}")
            }
            manifests => manifests?,
        });
        return Ok(report);
    }
    values["token"] = token
        .map(|token| String::from_utf8_lossy(token.expose()).into_owned())
        .unwrap_or_default()
        .into();
    check_is_same_run(&name, &settings.run, &cluster.kubernetes)?;
    let finished = clear_ended_jobs(&name, &cluster.kubernetes)?;
    install.run(&values.to_string())?;
    let kubectl = command("kubectl", &cluster.kubernetes);
    if let Some(learner) = finished
        && jobs(&name, &cluster.kubernetes)?.iter().any(|job| job.id == learner)
    {
        report.notes = vec![
            format!(
                "Release {name} has finished its run, so nothing was started. More minutes or steps go on with it."
            ),
            format!(
                "With the value dashboard.enabled: {kubectl} port-forward service/{name}-dashboard 7401"
            ),
        ];
        return Ok(report);
    }
    report.notes = vec![
        format!("Release {name} is installed."),
        format!(
            "Follow:  outply cluster status --scheduler kubernetes --run {}",
            quoted(&settings.run.display().to_string())
        ),
        format!(
            "Charts:  {kubectl} port-forward service/{name} 7401 7400, then https://127.0.0.1:7401"
        ),
        format!(
            "Token:   {kubectl} get secret {name} --output='jsonpath={{.data.token}}' | base64 --decode"
        ),
    ];
    report.notes.extend(cluster.tls.then(|| format!(
        "--tls-ca: {kubectl} get secret {name} --output='jsonpath={{.data.certificate}}' | base64 --decode"
    )));
    Ok(report)
}

/// A release has only the last part of its run's name, which another run may share.
fn check_is_same_run(name: &str, run: &Path, target: &Kubernetes) -> Result<(), Error> {
    // This fails if there is no such release. Any other fault comes up again in the installation.
    let values = command("helm", target).with(["get", "values", name, "--output=json"]).run("");
    let values: Value = serde_json::from_str(&values.unwrap_or("null".into()))?;
    match values["run"].as_str() {
        Some(other) if Path::new(other) != run => Err(Error::Input(format!(
            "release {name} is the run {other}; give that as --run to go on with it, or a name that \
             ends otherwise"
        ))),
        _ => Ok(()),
    }
}

/// A Job that has ended never starts again, and Helm would leave it as it is. So they are deleted, for Helm
/// to make anew, unless the learner has finished the run. Then its Job is returned.
fn clear_ended_jobs(name: &str, target: &Kubernetes) -> Result<Option<String>, Error> {
    let jobs = match jobs(name, target) {
        Err(missing) if missing.is_bad_input() => {
            tracing::warn!(
                "kubectl is not on PATH, so a Job that has failed cannot be started again"
            );
            return Ok(None);
        }
        jobs => jobs?,
    };
    if let Some(learner) = jobs.iter().find(|job| job.role == "learner" && is_complete(job)) {
        return Ok(Some(learner.id.clone()));
    }
    for job in jobs.iter().filter(|job| is_complete(job) || has_failed(job)) {
        tracing::info!("the {}'s Job has ended ({}), and is started again", job.role, job.state);
        command("kubectl", target).with(["delete", "job", &job.id]).run("")?;
    }
    Ok(None)
}

fn is_complete(job: &Job) -> bool {
    ["Complete", "SuccessCriteriaMet"].contains(&&*job.state)
}

fn has_failed(job: &Job) -> bool {
    ["Failed", "FailureTarget"].contains(&&*job.state)
}

pub fn standing(run: &Path, cluster: &ClusterSettings) -> Result<Standing, Error> {
    let jobs = jobs(&release(run)?, &cluster.kubernetes)?;
    Ok(match jobs.iter().find(|job| job.role == "learner") {
        Some(learner) if is_complete(learner) => Standing::Finished,
        Some(learner) if !has_failed(learner) => Standing::Active,
        _ => Standing::Idle,
    })
}

fn jobs(name: &str, target: &Kubernetes) -> Result<Vec<Job>, Error> {
    let get = command("kubectl", target).with([
        "get",
        "jobs",
        "--output=json",
        &format!("--selector=app.kubernetes.io/instance={name}"),
    ]);
    let listed: Value = serde_json::from_str(&get.run("")?)?;
    let job = |item: &Value| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_string();
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let (status, wanted) = (&item["status"], count(&item["spec"]["parallelism"]));
        let ended = status["conditions"]
            .as_array()
            .into_iter()
            .flatten()
            .rfind(|each| each["status"] == "True");
        let going = if count(&status["ready"]) > 0 { "Running" } else { "Pending" };
        Job {
            id: text(&item["metadata"]["name"]),
            role: text(&item["metadata"]["labels"]["app.kubernetes.io/component"]),
            state: ended.map_or(going.into(), |condition| text(&condition["type"])),
            detail: format!(
                "{} of {wanted} ready, {} failed",
                count(&status["ready"]),
                count(&status["failed"])
            ),
        }
    };
    Ok(listed["items"].as_array().into_iter().flatten().map(job).collect())
}

pub fn status(run: &Path, cluster: &ClusterSettings) -> Result<Report, Error> {
    let name = release(run)?;
    let jobs = jobs(&name, &cluster.kubernetes)?;
    let notes = jobs
        .is_empty()
        .then(|| format!("Release {name} has no jobs in this namespace."))
        .into_iter()
        .collect();
    Ok(Report { run: run.into(), jobs, notes, ..Report::default() })
}

pub fn down(run: &Path, cluster: &ClusterSettings, dry_run: bool) -> Result<Report, Error> {
    let name = release(run)?;
    let uninstall =
        command("helm", &cluster.kubernetes).with(["uninstall", "--ignore-not-found", &name]);
    let mut report = Report { run: run.into(), ..Report::default() };
    if dry_run {
        report.plan.push(uninstall.to_string());
    } else {
        uninstall.run("")?;
        report.notes.push(format!("Release {name} is gone. Its volume claim is kept, and `outply cluster up` resumes the run."));
    }
    Ok(report)
}
