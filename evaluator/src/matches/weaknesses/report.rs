//! The figures of a report of weaknesses, and their table.

use std::fmt;

use outply_rating::{Mean, share_interval};
use serde::Serialize;

use super::judge::{MoveLoss, PHASES};

const BLUNDER_CP: i32 = 200;

/// The means of a phase's moves. Moves of one game are alike, so the intervals count games.
#[derive(Serialize)]
pub struct Phase {
    name: &'static str,
    moves: usize,
    centipawns_lost: f64,
    centipawns_lost_interval: Option<(f64, f64)>,
    blunders: usize,
    blunder_share: f64,
    blunder_share_interval: Option<(f64, f64)>,
}

impl Phase {
    /// Those that the games reached.
    pub fn all(games: &[Vec<MoveLoss>]) -> Vec<Self> {
        let phase = |name| {
            let losses = |moves: &Vec<MoveLoss>| {
                moves.iter().filter(|each| each.phase == name).map(|each| each.lost).collect()
            };
            let losses: Vec<Vec<i32>> =
                games.iter().map(losses).filter(|moves: &Vec<_>| !moves.is_empty()).collect();
            let mean = |of: fn(&i32) -> f64| {
                let mean = Mean::of_clusters(
                    &losses.iter().map(|game| game.iter().map(of).collect()).collect::<Vec<_>>(),
                );
                (mean.value(), mean.interval().map(|(low, high)| (low.max(0.0), high)))
            };
            let (centipawns_lost, centipawns_lost_interval) = mean(|&lost| lost.into());
            let (blunder_share, interval) = mean(|&lost| (lost >= BLUNDER_CP).into());
            let moves = losses.iter().flatten().count();
            let blunders = losses.iter().flatten().filter(|&&lost| lost >= BLUNDER_CP).count();
            // Without a blunder the games show no spread, and that is not certainty.
            let blunder_share_interval =
                if blunders == 0 { Some(share_interval(0, moves as u64)) } else { interval };
            (moves > 0).then_some(Self {
                name,
                moves,
                centipawns_lost,
                centipawns_lost_interval,
                blunders,
                blunder_share,
                blunder_share_interval,
            })
        };
        PHASES.into_iter().filter_map(phase).collect()
    }
}

#[derive(Serialize)]
pub struct Ending {
    name: &'static str,
    games: usize,
    won: usize,
    won_share_interval: (f64, f64),
}

impl Ending {
    pub fn new(name: &'static str, games: usize, won: usize) -> Self {
        Self { name, games, won, won_share_interval: share_interval(won as u64, games as u64) }
    }
}

/// What `eval weaknesses` prints.
#[derive(Serialize)]
pub struct WeaknessReport {
    pub(super) player: String,
    pub(super) opponent: String,
    pub(super) engine: String,
    pub(super) depth: u32,
    pub(super) games: usize,
    pub(super) phases: Vec<Phase>,
    pub(super) endings: Vec<Ending>,
    /// The worst move of each game, for the worst games.
    pub(super) worst: Vec<MoveLoss>,
}

/// A value with its interval, each times `scale`.
fn estimate(value: f64, interval: Option<(f64, f64)>, scale: f64, digits: usize) -> String {
    let range = |(low, high): (f64, f64)| {
        format!(" ({:.digits$} to {:.digits$})", scale * low, scale * high)
    };
    format!("{:.digits$}{}", scale * value, interval.map(range).unwrap_or_default())
}

impl fmt::Display for WeaknessReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { opponent, engine, depth, games, .. } = self;
        writeln!(
            f,
            "{games} games against {opponent}, judged by {engine} at depth {depth}. Intervals are 95%.\n"
        )?;
        writeln!(
            f,
            "{:<13}{:>6}  {:<22}% that lose {BLUNDER_CP} or more",
            "Phase", "Moves", "Centipawns lost"
        )?;
        for phase in &self.phases {
            let lost = estimate(phase.centipawns_lost, phase.centipawns_lost_interval, 1.0, 0);
            let blunders = estimate(phase.blunder_share, phase.blunder_share_interval, 100.0, 1);
            writeln!(f, "{:<13}{:>6}  {lost:<22}{blunders}", phase.name, phase.moves)?;
        }
        writeln!(f, "\n{:<13}{:>6}  % won against a bare king", "Ending", "Games")?;
        for &Ending { name, games, won, won_share_interval } in &self.endings {
            writeln!(
                f,
                "{name:<13}{games:>6}  {}",
                estimate(won as f64 / games as f64, Some(won_share_interval), 100.0, 0)
            )?;
        }
        Ok(())
    }
}
