//! `outply cluster`: handing a run's roles to a scheduler.

mod kubernetes;
mod layout;
mod slurm;
mod tool;

use std::fmt;
use std::path::PathBuf;

use outply_model::DeviceChoice;
use serde::Serialize;

use self::layout::Layout;
use crate::access::{ClientArgs, TokenArgs};
use crate::output::Output;
use crate::settings::TrainingArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Scheduler {
    Slurm,
    Kubernetes,
}

#[derive(clap::Subcommand)]
enum Command {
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
struct Target {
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
    fn layout(&self) -> anyhow::Result<Layout> {
        let training = TrainingArgs {
            config: self.config.clone(),
            set: self.set.clone(),
            ..TrainingArgs::default()
        };
        Layout::read(training.resolve()?.cluster)
    }
}

#[derive(Serialize)]
struct Job {
    id: String,
    role: String,
    state: String,
    /// A node, or why it waits for one.
    detail: String,
}

/// What each subcommand prints.
#[derive(Default, Serialize)]
struct Report {
    run: PathBuf,
    jobs: Vec<Job>,
    /// With `--dry-run`: the commands and the files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    plan: Vec<String>,
    #[serde(skip)]
    notes: Vec<String>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let report = match args.command {
        Command::Up { scheduler, actors, training, token } => {
            let client = ClientArgs { token: token.clone(), ..ClientArgs::from_environment() };
            let mut settings = training.resolve_with(&client)?;
            if settings.is_design_unknown {
                tracing::warn!(
                    "--init cannot be read from here, so the defaults may not suit its network; name \
                     its design with --set model.design=sparse, graph or attention"
                );
            }
            let mut layout = Layout::read(std::mem::take(&mut settings.cluster))?;
            layout.actors = actors.unwrap_or(layout.actors);
            if matches!(settings.config.device, DeviceChoice::Cuda(_)) {
                layout.learner_gpus = layout.learner_gpus.max(1);
            }
            match scheduler {
                Scheduler::Slurm => slurm::up(settings, &layout, token.read()?, training.dry_run),
                Scheduler::Kubernetes => {
                    kubernetes::up(&settings, &layout, token.read()?, training.dry_run)
                }
            }
        }
        Command::Status(target) => match target.scheduler {
            Scheduler::Slurm => slurm::status(&target.run),
            Scheduler::Kubernetes => kubernetes::status(&target.run, &target.layout()?),
        },
        Command::Down { target, dry_run } => match target.scheduler {
            Scheduler::Slurm => slurm::down(&target.run, dry_run),
            Scheduler::Kubernetes => kubernetes::down(&target.run, &target.layout()?, dry_run),
        },
    };
    output.print(&report?)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.jobs.iter().map(|job| job.id.len()).max().unwrap_or(0);
        for Job { id, role, state, detail } in &self.jobs {
            writeln!(
                f,
                "{}",
                format!("{id:<width$}  {role:<9}  {state:<10}  {detail}").trim_end()
            )?;
        }
        self.plan.iter().try_for_each(|part| writeln!(f, "{}\n", part.trim_end()))?;
        self.notes.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
