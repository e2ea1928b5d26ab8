//! `outply eval games-needed`: whether a budget of games can answer a question.

use outply_rating::{BudgetReport, MAX_ELO, Power};

use crate::failure::{bad_input, bad_usage};
use crate::output::Output;

/// Smaller edges need more games than JSON's numbers count exactly.
const MIN_ELO: f64 = 0.001;
const MAX_GAMES: u64 = 100_000_000_000;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("question").required(true))]
pub struct Args {
    /// How many games does an edge of this many Elo need?
    #[arg(long, value_name = "E", group = "question", allow_negative_numbers = true)]
    elo: Option<f64>,
    /// What edge can this many games resolve?
    #[arg(long, value_name = "N", group = "question", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_GAMES))]
    games: Option<u64>,
    /// The chance of seeing an edge that is real, from 0.5 to below 1
    #[arg(long, default_value_t = 0.5, allow_negative_numbers = true)]
    power: f64,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    if let Some(elo) =
        args.elo.filter(|&elo| elo != 0.0 && !(MIN_ELO..=MAX_ELO).contains(&elo.abs()))
    {
        let problem =
            format!("--elo must be 0, or from {MIN_ELO} to {MAX_ELO} in size, not {elo:?}");
        return Err(bad_usage(problem));
    }
    let power = Power::new(args.power).map_err(bad_input)?;
    output.print(&match args.elo {
        Some(elo) => BudgetReport::for_edge(elo, power),
        None => BudgetReport::for_games(args.games.unwrap_or(0), power),
    })
}
