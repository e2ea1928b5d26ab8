//! What several runs of the same settings show, when each has played one match.
//!
//! The runs are the evidence. The spread of their Elo holds both the luck of training and that of the
//! games, so Student's interval of their mean covers both.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::elo::{Z80, Z95};

/// A difference that would need more seeds than this is as good as none.
const MAX_SEEDS: usize = 10_000;

/// The runs of one arm of a sweep.
#[derive(Clone, Copy, Debug)]
pub struct Arm {
    runs: f64,
    mean: f64,
    /// Between runs.
    variance: f64,
    /// The standard error that the games alone would give the mean.
    error_of_games: f64,
}

/// How far one arm is above another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The difference of their means.
    pub elo: f64,
    /// The lower end of its interval. All of a sweep's such intervals hold together, 95 times in 100.
    pub elo_low: f64,
    /// The upper end.
    pub elo_high: f64,
    /// Whether the interval leaves out 0.
    pub shown: bool,
    /// How many more seeds of each arm give an 80% chance of showing it, if the true means and spreads are
    /// these. `None` if that is thousands.
    pub more_seeds: Option<usize>,
}

impl Arm {
    /// From each run's Elo and the width of its 95% interval. `None` without a run.
    pub fn of(results: &[(f64, f64)]) -> Option<Self> {
        let runs = Some(results.len() as f64).filter(|&runs| runs > 0.0)?;
        let mean = results.iter().map(|(elo, _)| elo).sum::<f64>() / runs;
        let squares: f64 = results.iter().map(|(elo, _)| (elo - mean).powi(2)).sum();
        let of_games: f64 = results.iter().map(|(_, width)| (width / (2.0 * Z95)).powi(2)).sum();
        Some(Self {
            runs,
            mean,
            variance: squares / (runs - 1.0),
            error_of_games: of_games.sqrt() / runs,
        })
    }

    /// The mean Elo.
    pub fn mean(self) -> f64 {
        self.mean
    }

    /// Its 95% interval. One run says nothing of the spread between seeds, so it has none.
    ///
    /// A few runs can agree by luck, so the interval always reaches at least one standard error of the games.
    pub fn interval(self) -> Option<(f64, f64)> {
        let reach = quantile(self.runs - 1.0, 1)? * (self.variance / self.runs).sqrt();
        let reach = reach.max(self.error_of_games);
        Some((self.mean - reach, self.mean + reach))
    }

    /// This arm less `other`, by Welch's test, as one of so many `comparisons` (Bonferroni).
    pub fn less(self, other: Self, comparisons: usize) -> Option<Difference> {
        let elo = self.mean - other.mean;
        // The standard error with `more` seeds each, and how many of those the interval reaches.
        let with = |more: usize| {
            let [a, b] = [self, other].map(|arm| {
                let (runs, floor) = (arm.runs + more as f64, arm.error_of_games.powi(2) * arm.runs);
                (arm.variance.max(floor).max(f64::EPSILON) / runs, runs - 1.0)
            });
            let freedom = (a.0 + b.0).powi(2) / (a.0.powi(2) / a.1 + b.0.powi(2) / b.1);
            Some(((a.0 + b.0).sqrt(), quantile(freedom, comparisons)?))
        };
        let (error, t) = with(0).filter(|_| self.runs.min(other.runs) > 1.0)?;
        let shown = elo.abs() > t * error;
        let is_short =
            |&more: &usize| with(more).is_none_or(|(error, t)| (t + Z80) * error > elo.abs());
        let needed = (1..=MAX_SEEDS).collect::<Vec<_>>().partition_point(is_short) + 1;
        let more_seeds = if shown { Some(0) } else { (needed <= MAX_SEEDS).then_some(needed) };
        Some(Difference {
            elo,
            elo_low: elo - t * error,
            elo_high: elo + t * error,
            shown,
            more_seeds,
        })
    }
}

fn quantile(freedom: f64, comparisons: usize) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(1.0 - 0.025 / comparisons as f64))
}
