//! The `outply-worker` command. A machine that only plays needs this one file, and Stockfish.

use clap::{CommandFactory, FromArgMatches, Parser};
use outply::workers::{actor, evaluator, uci};

/// The commands of outply that play the sparse design on a CPU, without libtorch.
#[derive(Parser)]
#[command(name = "outply-worker", version)]
struct Cli {
    /// Print the result as one JSON object on stdout
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Play and score training games for a learner
    Actor(actor::Args),
    /// Play a learner's matches
    Evaluator(evaluator::Args),
    /// Play a checkpoint as a UCI engine
    Uci(uci::Args),
}

fn main() {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    outply::run(&matches, |output| match cli.command {
        Command::Actor(args) => actor::run(args, output),
        Command::Evaluator(args) => evaluator::run(args, output),
        Command::Uci(args) => uci::run(args, output),
    })
}
