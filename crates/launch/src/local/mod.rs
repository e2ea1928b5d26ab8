//! Every role on this machine, each in a process of its own.

mod process;
mod supervised;
mod watchdog;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use outply_learner::Summary;
use outply_model::python::longest_silence;
use outply_run::Error;
use outply_run::config::{Inference, Method, Settings};
use outply_run::store::{Activity, Endpoints, Run, RunState, Status, Worker};
use tokio_util::sync::CancellationToken;

use self::process::{Launch, Process};
use self::supervised::Supervised;
use crate::CoreShares;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Workers are overdue once the learner has taken no step for this long. Actors also get what a reward program may take.
const STARVED_SECONDS: f64 = 60.0;

/// A run on this machine. Its roles are subcommands of the present program.
pub struct LocalRun {
    /// The run and its settings.
    pub settings: Settings,
    /// How many actors, if not the machine's share.
    pub actors: Option<usize>,
    /// The workers' Stockfish, if any needs one.
    pub stockfish: Option<PathBuf>,
    /// Where the learner serves gRPC.
    pub listen: String,
    /// Where it serves the dashboard.
    pub http: String,
    /// The files of the site's certificate for that, and of its key.
    pub http_identity: Option<(PathBuf, PathBuf)>,
    /// Where it keeps a copy of the run.
    pub mirror: Option<String>,
    /// The token that all the roles share.
    pub token_file: Option<PathBuf>,
}

impl LocalRun {
    /// Runs until the learner ends or `stop` is cancelled. A role that dies or hangs is started again, and only a fault
    /// that repeats is an error. However it ends, the learner saves first.
    pub fn run(&self, stop: &CancellationToken) -> Result<Summary, Error> {
        let (mut learner, mut workers) = (self.learner()?, Vec::new());
        let supervised = self.supervise(&mut learner, &mut workers, stop);
        workers.iter_mut().filter_map(Supervised::process).for_each(Process::ask_to_stop);
        let printed = learner.finish();
        Ok(serde_json::from_str(&supervised.and(printed)?)?)
    }

    fn supervise(
        &self,
        learner: &mut Supervised,
        workers: &mut Vec<Supervised>,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        // The process of the learner that the workers were started for.
        let mut served = None;
        while !stop.is_cancelled() {
            learner.poll()?;
            if learner.is_done() {
                break;
            }
            let pid = learner.process().map(|process| process.id());
            if pid != served {
                // A learner that has gone back to a checkpoint may need workers that had finished.
                workers.iter_mut().filter_map(Supervised::process).for_each(Process::ask_to_stop);
                workers.clear();
                let endpoints = Run::open(&self.settings.run).and_then(|run| run.endpoints());
                if let Some(endpoints) = endpoints.ok().filter(|found| Some(found.pid) == pid) {
                    learner.launch.flags = self.learner_flags(Some(&endpoints));
                    *workers = self.workers(&endpoints.grpc);
                    workers.iter_mut().for_each(|worker| worker.has_run_before = served.is_some());
                    served = pid;
                }
            }
            workers.iter_mut().try_for_each(Supervised::poll)?;
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    fn learner(&self) -> Result<Supervised, Error> {
        let Settings { run, config, .. } = self.settings.clone();
        let settings_line = Some(serde_json::to_string(&toml::to_string(&config)?)?);
        let launch = Launch { role: "learner", flags: self.learner_flags(None), settings_line };
        // Only what it has saved counts as work, or one that always dies before a checkpoint would never end.
        let root = run.clone();
        let saved = move || Some(Run::open(&root).ok()?.list().ok()?.entries.last()?.step + 1);
        // A learner that waits for a class gives up by itself, and can then say where that hangs.
        let least = config.model.class.map_or(0, |_| longest_silence(config.model.timeout_seconds));
        let silence = move || {
            let seen = Run::open(&run).and_then(|run| run.observe()).ok()?;
            let is_overdue = seen.state == RunState::Unreachable && seen.silence.as_secs() >= least;
            is_overdue.then_some(seen.silence.as_secs_f64() - least as f64)
        };
        Ok(Supervised::new(launch, move || saved().unwrap_or(0), silence))
    }

    /// A learner takes the ports of the one `before` it, so that open pages and outside workers find it.
    fn learner_flags(&self, before: Option<&Endpoints>) -> Vec<OsString> {
        let address = |asked: &str, url: Option<&String>| {
            let parts = asked.rsplit_once(':').zip(url.and_then(|url| url.rsplit_once(':')));
            parts.map_or(asked.into(), |((host, _), (_, port))| format!("{host}:{port}"))
        };
        let mut flags = vec![
            flag("run", &self.settings.run),
            flag("listen", address(&self.listen, before.map(|before| &before.grpc))),
            flag("http", address(&self.http, before.map(|before| &before.http))),
        ];
        if let Some((chain, key)) = &self.http_identity {
            flags.extend([flag("http-cert", chain), flag("http-key", key)]);
        }
        flags.extend(self.mirror.iter().map(|url| flag("mirror", url)).chain(self.token_flag()));
        flags
    }

    fn workers(&self, url: &str) -> Vec<Supervised> {
        let shares = CoreShares::new(self.actors, &self.settings.config);
        let actor = |number: usize| {
            let own = [
                flag("engines", shares.engines.to_string()),
                flag("device", shares.actor_device(number).to_string()),
            ];
            self.worker("actor", format!("{}-{}", Worker::LOCAL, number + 1), url, &own)
        };
        // A reward model plays no games.
        let evaluator = (self.settings.config.method != Method::RewardModel).then(|| {
            let own = [flag("device", shares.worker_device.to_string())];
            self.worker("evaluator", Worker::LOCAL.into(), url, &own)
        });
        (0..shares.actors).map(actor).chain(evaluator).collect()
    }

    fn worker(&self, role: &'static str, name: String, url: &str, own: &[OsString]) -> Supervised {
        let mut flags = [&[flag("learner", url), flag("name", &name)], own].concat();
        flags.extend(
            self.stockfish.iter().map(|path| flag("engine", path)).chain(self.token_flag()),
        );
        let Settings { run, config, .. } = &self.settings;
        let (run, is_served) = (run.clone(), config.inference() == Inference::Learner);
        let patience = STARVED_SECONDS + config.reward.timeout_seconds;
        let entry = move || {
            let status = Run::open(&run).ok()?.snapshot::<Status>()?;
            Some((status.workers.iter().find(|worker| worker.name == name).cloned(), status))
        };
        let read = entry.clone();
        let overdue = move || {
            let (own, Status { activity, phase, idle_seconds, .. }) = read()?;
            let is_awaited = match activity {
                Activity::Training => {
                    role == "actor" && phase.has_actors() && idle_seconds > patience
                }
                // One that is served spends its time waiting for the learner.
                Activity::Evaluating => {
                    role == "evaluator" && !is_served && idle_seconds > STARVED_SECONDS
                }
                _ => false,
            };
            let is_absent = own.is_none_or(|own| own.lost.is_some());
            // The last matches may take any time, so only an idle evaluator has hung.
            (is_awaited || is_absent).then_some(if activity == Activity::Training {
                idle_seconds
            } else {
                0.0
            })
        };
        let delivered = move || entry().and_then(|(own, _)| own).map_or(0, |own| own.delivered);
        Supervised::new(Launch { role, flags, settings_line: None }, delivered, overdue)
    }

    fn token_flag(&self) -> Option<OsString> {
        self.token_file.as_ref().map(|path| flag("token-file", path))
    }
}

/// For the learner of a [`LocalRun`]: the settings that its parent resolved, from the first line of stdin.
pub fn settings_from_parent(run: PathBuf) -> Result<Settings, Error> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    Settings::already_resolved(run, &serde_json::from_str::<String>(&line)?)
}

/// `--name=value`, which stays one flag whatever the value begins with.
fn flag(name: &str, value: impl Into<OsString>) -> OsString {
    OsString::from_iter([format!("--{name}=").into(), value.into()])
}
