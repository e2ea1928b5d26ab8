//! The flags that name a run's settings. `outply_run::config` lays them over the defaults.

use std::path::PathBuf;

use outply_model::DeviceChoice;
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::{Config, Request, Settings};

/// The flags that every training command takes.
#[derive(clap::Args)]
pub struct TrainingArgs {
    /// The run directory. If it holds a run, that run resumes [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub run: Option<PathBuf>,
    /// A TOML file of settings, or a recipe: minute, hour, gpu, cluster, plain, grpo, dr-grpo, dapo or rloo
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// One setting, such as grpo.beta=0.05; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Begin from this checkpoint, which is then the reference; `train` skips its warm start
    #[arg(long, value_name = "CHECKPOINT")]
    init: Option<String>,
    /// Train your own PyTorch network; --set model.arguments.NAME=VALUE goes to its constructor
    #[arg(long, value_name = "FILE.py:CLASS")]
    model: Option<String>,
    /// The run's total time, all phases included [default: 10]
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    minutes: Option<f64>,
    /// The run's total of optimiser steps
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    steps: Option<i64>,
    /// Seeds the weights, the games and the openings
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// Where the learner computes: auto, cpu, cuda or cuda:N
    #[arg(long)]
    device: Option<DeviceChoice>,
    /// A PGN or EPD file that training games start from [default: generated openings]
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// A PGN or EPD file of openings for evaluation [default: generated openings]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Stored scores for the warm start: runs that recorded theirs, Parquet files or Lichess evaluations
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub scores: Vec<PathBuf>,
    /// Print what would be done, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

/// The flags of commands that read settings and train nothing.
#[derive(clap::Args)]
pub struct ConfigArgs {
    /// A TOML file of settings
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// One setting, such as reward.mate=2; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl ConfigArgs {
    pub fn resolve(self) -> Result<Config, Error> {
        Request::new(None, self.config, self.set).resolve_without_training()
    }

    pub fn resolve_as_for_training(self) -> Result<Config, Error> {
        Request::new(None, self.config, self.set).resolve_as_for_training()
    }
}

impl TrainingArgs {
    pub fn request(&self) -> Result<Request, Error> {
        Request::new(self.run.clone(), self.config.clone(), self.set.clone())
            .flag("init", self.init.as_ref())?
            .flag("model.class", self.model.as_ref())?
            .flag("minutes", self.minutes)?
            .flag("steps", self.steps)?
            .flag("seed", self.seed)?
            .flag("device", self.device)?
            .flag("play.positions", self.positions.as_ref())?
            .flag("data.scores", Some(&self.scores).filter(|paths| !paths.is_empty()))?
            .flag("evaluation.book", self.book.as_ref())
    }
}

/// `loader` reads the checkpoint that `--init` names, whose design decides the defaults.
pub fn resolve(request: Request, loader: &Loader) -> Result<Settings, Error> {
    let settings = request.resolve(|init| Some(loader.load(init).ok()?.info.layout()))?;
    outply_learner::check_objective(&settings)?;
    Ok(settings)
}
