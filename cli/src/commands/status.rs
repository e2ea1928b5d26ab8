//! `outply status`: how a run is doing, in a terminal.

use std::path::PathBuf;

use outply_dashboard::RunSummary;
use outply_run::store::Run;

use crate::failure::bad_input;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// A run directory
    run: PathBuf,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    output.print(&RunSummary::of(&Run::open(&args.run).map_err(bad_input)?)?)
}
