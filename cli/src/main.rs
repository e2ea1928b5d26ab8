//! The `outply` command: arguments, configuration, wiring and terminal output.
//!
//! Chess, statistics and training live in the libraries. Nothing here computes a result.

mod bench;
mod commands;
mod doctor;
mod help;
mod overwrite;
mod progress;
mod settings;

use clap::{CommandFactory, FromArgMatches, Parser};
use outply::{access, classes, failure, interrupt, machine, output, terminal};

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

fn main() {
    let matches = help::with_examples(Cli::command(), "").get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    outply::run(&matches, |output| {
        overwrite::check_arguments(&matches)?;
        cli.command.run(output)
    })
}
