//! `outply eval games-needed`: whether a budget of games can answer a question.

use std::fmt;

use outply_rating::{MAX_ELO, Power, games_needed, ladder_games_needed};
use serde::Serialize;

use crate::failure::{bad_input, bad_usage};
use crate::output::Output;

/// Smaller edges need more games than JSON's numbers count exactly.
const MIN_ELO: f64 = 0.001;
const MAX_GAMES: u64 = 100_000_000_000;

/// Shown beside any lower power, since an even chance misses half of all real edges.
const ADVISED_POWER: f64 = 0.8;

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

#[derive(Serialize)]
struct Plan {
    elo: f64,
    games: u64,
    ladder_games: u64,
    power: f64,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    plan: Plan,
    higher_power: Option<Plan>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    if let Some(elo) =
        args.elo.filter(|&elo| elo != 0.0 && !(MIN_ELO..=MAX_ELO).contains(&elo.abs()))
    {
        let problem =
            format!("--elo must be 0, or from {MIN_ELO} to {MAX_ELO} in size, not {elo:?}");
        return Err(bad_usage(problem));
    }
    let plan = |chance: f64| {
        let power = Power::new(chance).map_err(bad_input)?;
        let elo = args.elo.unwrap_or_else(|| power.resolvable_elo(args.games.unwrap_or(0)));
        let games = args.games.unwrap_or_else(|| games_needed(elo, power));
        anyhow::Ok(Plan {
            elo,
            games,
            ladder_games: ladder_games_needed(elo, power),
            power: chance,
        })
    };
    output.print(&Report {
        plan: plan(args.power)?,
        higher_power: (args.power < ADVISED_POWER).then(|| plan(ADVISED_POWER)).transpose()?,
    })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.plan.games == 0 {
            return f.write_str("An edge of 0 is no edge: there is nothing for games to show.");
        }
        writeln!(f, "Chance of seeing it   Edge in Elo   Games in a match   Games on a ladder")?;
        for Plan { elo, games, ladder_games, power } in
            [&self.plan].into_iter().chain(&self.higher_power)
        {
            let decimals = if elo.abs() < 1.0 { 3 } else { 1 };
            let percent = (1e8 * power).round() / 1e6;
            writeln!(f, "{percent:>18}%   {elo:>11.decimals$}   {games:>16}   {ladder_games:>17}")?;
        }
        writeln!(f)?;
        writeln!(f, "An edge is seen when its 95% interval excludes 0; --power sets the chance.")?;
        writeln!(f, "No draws are assumed: draws lower the need. The ladder's games are those of")?;
        writeln!(f, "both players together, before the ladder's own noise.")
    }
}
