//! The `outply` command: arguments, configuration, wiring and terminal output.
//!
//! Chess, statistics and training live in the libraries. Nothing here computes a result.

mod commands;
mod help;
mod overwrite;
mod progress;
mod settings;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use outply_worker::{access, failure, interrupt, machine, mark_bad_input, output, terminal};

/// Train chess policies by reinforcement learning, and prove what they gained.
#[derive(Parser)]
#[command(name = "outply", version)]
struct Cli {
    /// Print the result as one JSON object on stdout
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let matches = help::with_examples(Cli::command(), "").get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    outply_worker::run(&matches, |output| {
        overwrite::check_arguments(&matches)?;
        cli.command.run(output).map_err(classify)
    })
}

/// Marks bad input among the errors that `outply-worker` does not know.
fn classify(error: anyhow::Error) -> anyhow::Error {
    mark_bad_input!(
        error: outply_bench::BenchError,
        outply_config::RunError,
        outply_doctor::NotReady,
        outply_matches::MatchError,
        outply_mirror::MirrorError,
        outply_offline::OfflineError,
        outply_sweep::SweepError,
        outply_textenv::EnvError
    )
}
