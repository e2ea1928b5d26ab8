//! The `outply` command: arguments, configuration, wiring and terminal output.
//!
//! Chess, statistics and training live in the libraries. Nothing here computes a result.

mod access;
mod commands;
mod failure;
mod help;
mod interrupt;
mod machine;
mod output;
mod progress;
mod settings;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::output::Output;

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
    let is_supervised = matches
        .subcommand()
        .is_some_and(|(_, role)| matches!(role.try_get_one("supervised"), Ok(Some(true))));
    let output = Output::new(cli.json);
    terminal::start_logging();
    failure::report_exhausted_memory(output, is_supervised);
    machine::allow_many_files();
    match cli.command.run(output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => failure::report(&error, output, is_supervised),
    }
}
