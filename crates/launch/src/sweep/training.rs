//! Having a sweep's runs trained, on this machine or by a scheduler.

use std::path::PathBuf;
use std::time::Duration;

use outply_proto::Token;
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::Settings;
use outply_run::store::{Run, replace_file, resolve, sha256};
use tokio_util::sync::CancellationToken;

use crate::cluster::{self, Scheduler, Standing};
use crate::sweep::Grid;
use crate::sweep::grid::PlannedRun;
use crate::{LocalRun, Retries};

/// Schedulers are shared, so they are asked seldom.
const POLL_INTERVAL: Duration = Duration::from_secs(5);

/// Where a sweep's runs are trained.
pub enum Launcher {
    /// One after another, so that each has the whole machine. The function gives a run's terms.
    Local(Box<dyn Fn(Settings) -> Result<LocalRun, Error>>),
    /// All at once, as far as the scheduler has room.
    Cluster {
        /// The scheduler.
        scheduler: Scheduler,
        /// Each run's actors, if not `cluster.actors`.
        actors: Option<usize>,
        /// The runs' token, if they are not to make their own.
        token: Option<Token>,
    },
}

/// How a run's training ended.
pub enum Ending {
    /// With the name under which its checkpoints are read.
    Finished(String),
    Failed(String),
    /// The sweep was stopped first.
    Open,
}

impl Launcher {
    pub(crate) fn check(&self, grid: &Grid) -> Result<(), Error> {
        grid.runs.iter().try_for_each(|run| self.submission(run).map(drop))
    }

    /// The cores that a run is given, for all its roles.
    pub(crate) fn cores(&self, run: &PlannedRun) -> Result<usize, Error> {
        match self {
            Self::Local(_) => Ok(crate::cores()),
            Self::Cluster { actors, .. } => cluster::cores(run.settings.cluster.clone(), *actors),
        }
    }

    /// The endings, in the order of the grid's runs.
    pub(crate) fn train(
        &self,
        grid: &Grid,
        loader: &Loader,
        stop: &CancellationToken,
    ) -> Result<Vec<Ending>, Error> {
        match self {
            Self::Local(terms) => {
                let train = |(at, run): (usize, &PlannedRun)| {
                    let source = self.submission(run)?.1;
                    if Run::open(&run.settings.run).is_ok_and(|run| run.is_finished()) {
                        return Ok(Ending::Finished(source));
                    } else if stop.is_cancelled() {
                        return Ok(Ending::Open);
                    }
                    tracing::info!("run {} of {}: {}", at + 1, grid.runs.len(), run.name);
                    match terms(run.settings.clone())?.run(stop) {
                        Ok(summary) if !summary.interrupted => Ok(Ending::Finished(source)),
                        Ok(_) => Ok(Ending::Open),
                        Err(_) if stop.is_cancelled() => Ok(Ending::Open),
                        Err(error) => Ok(Ending::Failed(error.to_string())),
                    }
                };
                grid.runs.iter().enumerate().map(train).collect()
            }
            Self::Cluster { scheduler, actors, token } => {
                let runs = grid
                    .runs
                    .iter()
                    .map(|run| self.submission(run))
                    .collect::<Result<Vec<_>, _>>()?;
                for ((settings, _), run) in runs.iter().zip(&grid.runs) {
                    if scheduler.standing(&settings.run, settings.cluster.clone())?
                        == Standing::Idle
                    {
                        scheduler.up(settings.clone(), *actors, token.clone(), loader, false)?;
                        tracing::info!("submitted {} as {}", run.name, settings.run.display());
                    }
                    if settings.run != run.settings.run {
                        let name = format!("{}\n", settings.run.display());
                        replace_file(&run.release_file(), name.as_bytes())?;
                    }
                }
                runs.into_iter().map(|run| wait(*scheduler, run, stop)).collect()
            }
        }
    }

    /// The settings to launch a run with, and the name under which its checkpoints are then read.
    fn submission(&self, run: &PlannedRun) -> Result<(Settings, String), Error> {
        let mut settings = run.settings.clone();
        if !matches!(self, Self::Cluster { scheduler: Scheduler::Kubernetes, .. }) {
            let source = settings.run.display().to_string();
            return Ok((settings, source));
        }
        let Some(toml::Value::String(mirror)) = settings.cluster.get_mut("mirror") else {
            return Err(Error::Input(
                "on Kubernetes the runs are on volumes that cannot be read from here; give them a mirror \
                 with --set cluster.mirror=s3://BUCKET/FOLDER"
                    .into(),
            ));
        };
        *mirror = format!("{}/{}", mirror.trim_end_matches('/'), run.name);
        // A release's name must be short and plain, and differ between the sweeps of a namespace.
        let path = resolve(&settings.run)?;
        settings.run =
            PathBuf::from(format!("sweep-{:.12}", sha256(path.as_os_str().as_encoded_bytes())));
        let source = mirror.clone();
        Ok((settings, source))
    }
}

fn wait(
    scheduler: Scheduler,
    (settings, source): (Settings, String),
    stop: &CancellationToken,
) -> Result<Ending, Error> {
    let mut retries = Retries::default();
    loop {
        match scheduler.standing(&settings.run, settings.cluster.clone()) {
            Err(error) if retries.after_failure(false).is_none() => return Err(error),
            Err(error) => tracing::warn!("{error}; asking again"),
            Ok(Standing::Finished) => return Ok(Ending::Finished(source)),
            Ok(Standing::Idle) => {
                return Ok(Ending::Failed("its jobs ended early; their logs say why".into()));
            }
            Ok(_) => retries = Retries::default(),
        }
        if crate::pause(stop, POLL_INTERVAL) {
            tracing::info!("{} goes on; `outply cluster down` stops it", settings.run.display());
            return Ok(Ending::Open);
        }
    }
}
