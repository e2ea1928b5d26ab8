//! Handing a run's roles to a scheduler.

mod command;
mod kubernetes;
mod report;
mod settings;
mod slurm;

use std::path::Path;

use outply_proto::Token;
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::Settings;

pub use self::report::Report;
use self::settings::ClusterSettings;

/// What places the roles on machines. With `dry_run`, its methods only say what they would do.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Scheduler {
    /// Three jobs, which share a file system.
    Slurm,
    /// A release of the Helm chart.
    Kubernetes,
}

/// Where a run stands with its scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It was never submitted, or its jobs ended before it did.
    Idle,
    /// It has jobs that wait or run.
    Active,
    /// Its budget is spent.
    Finished,
}

/// The cores that a `[cluster]` table reserves. `actors` beats `cluster.actors`.
pub(crate) fn cores(cluster: toml::Table, actors: Option<usize>) -> Result<usize, Error> {
    let own = ClusterSettings::read(cluster)?;
    let actors = actors.unwrap_or(own.actors);
    Ok(own.learner_cpus + actors * own.actor_cpus + own.evaluators * own.evaluator_cpus)
}

impl Scheduler {
    /// Where a run stands. `cluster` is the `[cluster]` table that it was submitted with.
    pub fn standing(self, run: &Path, cluster: toml::Table) -> Result<Standing, Error> {
        match self {
            Self::Slurm => slurm::standing(run),
            Self::Kubernetes => kubernetes::standing(run, &ClusterSettings::read(cluster)?),
        }
    }

    /// Submits a learner, actors and evaluators. `actors` beats `cluster.actors`.
    pub fn up(
        self,
        mut settings: Settings,
        actors: Option<usize>,
        token: Option<Token>,
        loader: &Loader,
        dry_run: bool,
    ) -> Result<Report, Error> {
        let mut cluster = ClusterSettings::read(settings.cluster.clone())?;
        cluster.actors = actors.unwrap_or(cluster.actors);
        let is_reserved_by_hand = match self {
            Self::Slurm => cluster.slurm.reserves_gpu(),
            Self::Kubernetes => cluster.kubernetes.reserves_gpu(),
        };
        cluster.agree_on_gpu(&mut settings.config.device, is_reserved_by_hand);
        match self {
            Self::Slurm => slurm::up(settings, &cluster, token, loader, dry_run),
            Self::Kubernetes => kubernetes::up(&settings, &cluster, token, dry_run),
        }
    }

    /// Lists a run's jobs. `cluster` is the `[cluster]` table that it was submitted with.
    pub fn status(self, run: &Path, cluster: toml::Table) -> Result<Report, Error> {
        match self {
            Self::Slurm => slurm::status(run),
            Self::Kubernetes => kubernetes::status(run, &ClusterSettings::read(cluster)?),
        }
    }

    /// Stops a run's jobs, and keeps its checkpoints.
    pub fn down(self, run: &Path, cluster: toml::Table, dry_run: bool) -> Result<Report, Error> {
        match self {
            Self::Slurm => slurm::down(run, dry_run),
            Self::Kubernetes => kubernetes::down(run, &ClusterSettings::read(cluster)?, dry_run),
        }
    }
}
