//! `outply sweep`: a grid of settings times seeds.

use std::fmt;
use std::path::PathBuf;

use outply_launch::LocalRun;
use outply_launch::cluster::Scheduler;
use outply_launch::sweep::{Axis, Grid, Launcher, Sweep};
use outply_run::Error;
use serde::Serialize;

use super::eval::players::Common;
use super::train::{self, Launching};
use crate::failure::bad_usage;
use crate::output::Output;
use crate::settings::{self, TrainingArgs};

#[derive(clap::Args)]
#[command(mut_arg("run", |run| run.required(true).help("The folder for the runs, the table and the plot. If it holds a sweep, that resumes")))]
#[command(mut_arg("seed", |seed| seed.help("The first of the seeds")))]
pub struct Args {
    /// A setting and its values, such as grpo.beta=0,0.01,0.1, or config=a.toml,b.toml; may be repeated
    #[arg(long, value_name = "KEY=A,B")]
    vary: Vec<Axis>,
    /// How many runs of each combination
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    seeds: u16,
    /// The player that every run is measured against [default: the first run's reference]
    #[arg(long, value_name = "PLAYER")]
    opponent: Option<String>,
    /// Submit the runs to this scheduler, and wait for them [default: one after another on this machine]
    #[arg(long, conflicts_with_all = ["listen", "http", "http_cert", "mirror"])]
    scheduler: Option<Scheduler>,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    launching: Launching,
}

#[derive(Serialize)]
struct Plan {
    runs: Vec<PathBuf>,
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "This would train these {} runs, unless they have finished:", self.runs.len())?;
        self.runs.iter().try_for_each(|run| writeln!(f, "{}", run.display()))
    }
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Args { vary, seeds, opponent, scheduler, mut training, launching } = args;
    // The runs' settings must come from the command and the sweep's record, and not from a run's own file.
    let folder =
        training.run.take().ok_or_else(|| bad_usage("give the sweep a folder with --run"))?;
    let loader = launching.serving.token.loader();
    let resolve = |request| settings::resolve(request, &loader);
    let base = (&training.request()?, &outply_launch::sweep::kept_settings(&folder)?);
    let grid = Grid::new(&folder, base, &vary, seeds.into(), resolve)?;
    if training.dry_run {
        return output.print(&Plan { runs: grid.directories().map(Into::into).collect() });
    }
    let mut players = Common::default().players()?;
    (players.loader, players.stockfish) = (loader, launching.engine.clone());
    players.classes = grid.classes()?;
    let launcher = match scheduler {
        Some(scheduler) => Launcher::Cluster {
            scheduler,
            actors: launching.actors,
            token: launching.serving.token.read()?,
        },
        None => Launcher::Local(Box::new(move |settings| local_run(&launching, settings))),
    };
    let report =
        Sweep { folder, grid, launcher, opponent, players }.run(&crate::interrupt::on_signal()?)?;
    output.print(&report)?;
    anyhow::ensure!(
        report.failures() == 0,
        "{} of the runs failed; repeating the command tries them again",
        report.failures()
    );
    Ok(())
}

/// Each run has its own folder of the mirror.
fn local_run(
    launching: &Launching,
    settings: outply_run::config::Settings,
) -> Result<LocalRun, Error> {
    let mut run = train::local_run(launching, settings).map_err(Error::input)?;
    let name = run.settings.run.file_name().unwrap_or_default().to_string_lossy();
    run.mirror = run.mirror.map(|url| format!("{}/{name}", url.trim_end_matches('/')));
    Ok(run)
}
