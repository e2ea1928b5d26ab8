//! `outply cluster`: handing a run's roles to a scheduler.

use std::path::PathBuf;

use outply_launch::cluster::Scheduler;
use outply_run::config::Request;

use crate::access::TokenArgs;
use crate::output::Output;
use crate::settings::{self, TrainingArgs};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Submit a learner, actors and evaluators
    Up {
        /// Which scheduler runs them
        #[arg(long)]
        scheduler: Scheduler,
        /// How many actors [default: cluster.actors]
        #[arg(long, value_name = "N", value_parser = crate::machine::count())]
        actors: Option<usize>,
        #[command(flatten)]
        training: Box<TrainingArgs>,
        #[command(flatten)]
        token: TokenArgs,
    },
    /// Show a run's jobs
    Status(Target),
    /// Stop a run's jobs. Its checkpoints stay, and `up` resumes it
    Down {
        #[command(flatten)]
        target: Target,
        /// Print what would be done, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// Which scheduler runs it
    #[arg(long)]
    scheduler: Scheduler,
    /// The --run that `up` was given, or printed
    #[arg(long, value_name = "DIR")]
    run: PathBuf,
    /// The TOML file that `up` was given, for its Kubernetes namespace and context
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// One setting; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Target {
    /// Slurm needs none of the `[cluster]` table to find a run's jobs.
    fn table(&self) -> anyhow::Result<toml::Table> {
        let request = Request::new(None, self.config.clone(), self.set.clone());
        Ok(match self.scheduler {
            Scheduler::Slurm => toml::Table::new(),
            Scheduler::Kubernetes => request.resolve(|_| None)?.cluster,
        })
    }
}

pub fn run(command: Command, output: Output) -> anyhow::Result<()> {
    output.print(&match command {
        Command::Up { scheduler, actors, training, token } => {
            let loader = token.loader();
            let settings = settings::resolve(training.request()?, &loader)?;
            scheduler.up(settings, actors, token.read()?, &loader, training.dry_run)?
        }
        Command::Status(target) => target.scheduler.status(&target.run, target.table()?)?,
        Command::Down { target, dry_run } => {
            target.scheduler.down(&target.run, target.table()?, dry_run)?
        }
    })
}
