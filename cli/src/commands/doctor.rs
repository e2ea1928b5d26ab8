//! `outply doctor`: tries each thing that a run needs, and says how to mend what fails.

use std::path::PathBuf;

use outply_model::DeviceChoice;

use crate::doctor::Report;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Stockfish [default: the one on PATH, in /usr/games or in the set-up's cache]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    /// The device to check: auto, cpu, cuda or cuda:N
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// The directory whose disk is checked; it need not exist yet
    #[arg(long, value_name = "DIR", default_value = "runs")]
    run: PathBuf,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let report = Report::check(args.engine.as_deref(), args.device, &args.run);
    output.print(&report)?;
    Ok(report.verdict()?)
}
