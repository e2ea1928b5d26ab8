//! `outply eval`: measuring players.

mod games_needed;
mod ladder;
mod matches;
pub mod players;
mod puzzles;
mod stats;
mod terms;
mod tournament;
mod weaknesses;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play two players against each other, each opening once with each colour
    Match(Box<matches::Args>),
    /// Play a round robin or a gauntlet, and rate its players on one scale
    Tournament(tournament::Args),
    /// Show a player's losses by phase, the basic endings that it wins, and its worst moves
    Weaknesses(weaknesses::Args),
    /// Rate a player against Stockfish at eight strengths, and weaker rungs
    Ladder(ladder::Args),
    /// Have a player solve Lichess puzzles
    Puzzles(puzzles::Args),
    /// Work out the statistics of a match that was played elsewhere
    Stats(stats::Args),
    /// Say how many games an edge needs, or what edge some games resolve
    GamesNeeded(games_needed::Args),
}

pub fn run(command: Command, output: Output) -> anyhow::Result<()> {
    match command {
        Command::Match(args) => matches::run(*args, output),
        Command::Tournament(args) => tournament::run(args, output),
        Command::Weaknesses(args) => weaknesses::run(args, output),
        Command::Ladder(args) => ladder::run(args, output),
        Command::Puzzles(args) => puzzles::run(args, output),
        Command::Stats(args) => stats::run(args, output),
        Command::GamesNeeded(args) => games_needed::run(args, output),
    }
}
