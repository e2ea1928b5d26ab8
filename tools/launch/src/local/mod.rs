//! Every role on this machine, each in a process of its own.

mod processes;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use outply_config::{Method, Settings};
use outply_learner::Summary;
use outply_store::Run;

use self::processes::Processes;
use crate::{CoreShares, LaunchError};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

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
    /// Where it keeps a copy of the run.
    pub mirror: Option<String>,
    /// The token that all the roles share.
    pub token_file: Option<PathBuf>,
}

impl LocalRun {
    /// Logs a warning for each way in which the settings cannot use this machine.
    pub fn warn_of_limits(settings: &Settings, actors: Option<usize>) {
        CoreShares::new(actors, &settings.config).fleet().warn(&settings.config);
    }

    /// Runs until the learner ends, a worker fails or `stop` is raised.
    pub fn run(&self, stop: &AtomicBool) -> Result<Summary, LaunchError> {
        let Settings { run, config, .. } = &self.settings;
        let mut flags =
            vec![flag("run", run), flag("listen", &self.listen), flag("http", &self.http)];
        flags.extend(self.mirror.iter().map(|url| flag("mirror", url)).chain(self.token_flag()));
        let settings_line = serde_json::to_string(&toml::to_string(config)?)?;

        let (mut processes, shares) = (Processes::default(), CoreShares::new(self.actors, config));
        let learner = processes.start_learner(&flags, &settings_line)?;
        let mut has_workers = false;
        while !stop.load(Ordering::Relaxed) && processes.all_is_well()? {
            if !has_workers
                && let Ok(endpoints) = Run::open(run).and_then(|run| run.endpoints())
                && endpoints.pid == learner
            {
                self.start_workers(&mut processes, &shares, &endpoints.grpc)?;
                has_workers = true;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        processes.finish()
    }

    fn start_workers(
        &self,
        processes: &mut Processes,
        shares: &CoreShares,
        url: &str,
    ) -> Result<(), LaunchError> {
        let mut common = vec![flag("learner", url)];
        common.extend(
            self.stockfish.iter().map(|path| flag("engine", path)).chain(self.token_flag()),
        );
        for number in 0..shares.actors {
            let own = [
                flag("name", format!("local-{}", number + 1)),
                flag("engines", shares.engines.to_string()),
                flag("device", shares.actor_device(number).to_string()),
            ];
            processes.start_worker("actor", &[&common[..], &own].concat())?;
        }
        // A reward model plays no games.
        if self.settings.config.method != Method::RewardModel {
            let own = [flag("name", "local"), flag("device", shares.worker_device.to_string())];
            processes.start_worker("evaluator", &[&common[..], &own].concat())?;
        }
        Ok(())
    }

    fn token_flag(&self) -> Option<OsString> {
        self.token_file.as_ref().map(|path| flag("token-file", path))
    }
}

/// For the learner of a [`LocalRun`]: the settings that its parent resolved, from the first line of stdin.
pub fn settings_from_parent(run: PathBuf) -> Result<Settings, LaunchError> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    Ok(Settings::already_resolved(run, &serde_json::from_str::<String>(&line)?)?)
}

/// `--name=value`, which stays one flag whatever the value begins with.
fn flag(name: &str, value: impl Into<OsString>) -> OsString {
    OsString::from_iter([format!("--{name}=").into(), value.into()])
}
