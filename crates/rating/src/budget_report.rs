//! Whether a budget of games can answer a question, for people and for scripts.

use std::fmt;

use serde::Serialize;

use crate::{Power, games_needed, ladder_games_needed};

/// Shown beside any lower power, since an even chance misses half of all real edges.
const ADVISED_POWER: f64 = 0.8;

#[derive(Serialize)]
struct Plan {
    elo: f64,
    games: u64,
    ladder_games: u64,
    power: f64,
}

/// An edge in Elo, and the games that it takes to see it.
#[derive(Serialize)]
pub struct BudgetReport {
    #[serde(flatten)]
    plan: Plan,
    higher_power: Option<Plan>,
}

impl BudgetReport {
    /// The games that an edge of `elo` needs.
    pub fn for_edge(elo: f64, power: Power) -> Self {
        Self::new(power, |power| (elo, games_needed(elo, power)))
    }

    /// The edge that some `games` resolve.
    pub fn for_games(games: u64, power: Power) -> Self {
        Self::new(power, |power| (power.resolvable_elo(games), games))
    }

    fn new(power: Power, elo_and_games: impl Fn(Power) -> (f64, u64)) -> Self {
        let plan = |power: Power| {
            let (elo, games) = elo_and_games(power);
            Plan {
                elo,
                games,
                ladder_games: ladder_games_needed(elo, power),
                power: power.chance(),
            }
        };
        let advised = Power::new(ADVISED_POWER).ok().filter(|_| power.chance() < ADVISED_POWER);
        Self { plan: plan(power), higher_power: advised.map(plan) }
    }
}

impl fmt::Display for BudgetReport {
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
