//! Elo, normalised Elo and the likelihood of superiority, from counts of pairs.

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::elo::{NELO_PER_DEVIATION, Z95};
use crate::likelihood::{Observed, SCORES};
use crate::{MAX_ELO, elo_from_score};

/// Pairs that must differ from the commonest score before their variance is trusted.
const MIN_DIFFERING_PAIRS: u64 = 5;

pub(crate) fn pairs(pentanomial: &[u64; 5]) -> u64 {
    pentanomial.iter().fold(0, |sum, &count| sum.saturating_add(count))
}

/// The size, mean and population variance of a sample of pair scores.
#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub pairs: f64,
    pub mean: f64,
    pub variance: f64,
}

impl Moments {
    pub fn of(pentanomial: &[u64; 5]) -> Self {
        let counts = pentanomial.map(|count| count as f64);
        let pairs: f64 = counts.iter().sum();
        if pairs == 0.0 {
            return Self { pairs, mean: 0.5, variance: 0.0 };
        }
        let scored = || counts.into_iter().zip(SCORES);
        let mean = scored().map(|(count, score)| count * score).sum::<f64>() / pairs;
        let squares: f64 = scored().map(|(count, score)| count * (score - mean).powi(2)).sum();
        Self { pairs, mean, variance: squares / pairs }
    }

    /// Wilson's interval for the mean. It takes each pair for one coin toss, the noisiest it can be.
    pub fn wilson(self) -> (f64, f64) {
        let Self { pairs, mean, .. } = self;
        let centre = pairs * mean + Z95 * Z95 / 2.0;
        let reach = Z95 * (pairs * mean * (1.0 - mean) + Z95 * Z95 / 4.0).sqrt();
        let total = pairs + Z95 * Z95;
        (((centre - reach) / total).max(0.0), ((centre + reach) / total).min(1.0))
    }
}

/// Where the errors and the likelihood of superiority come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The normal approximation with the pairs' own variance, as in fastchess and fishtest.
    Normal,
    /// A likelihood ratio: fewer than five pairs differ from the rest, too few to give a variance.
    Likelihood,
    /// Wilson's interval: all pairs scored the same, or there are none.
    Wilson,
}

impl Method {
    pub(crate) fn suited_to(pentanomial: &[u64; 5]) -> Self {
        let mut counts = *pentanomial;
        counts.sort_unstable();
        counts[4] = 0;
        match pairs(&counts) {
            0 => Self::Wilson,
            1..MIN_DIFFERING_PAIRS => Self::Likelihood,
            _ => Self::Normal,
        }
    }
}

/// The figures that engine testers quote for a match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PairStatistics {
    /// The number of pairs.
    pub pairs: u64,
    /// The share of the points, from 0 to 1.
    pub score: f64,
    /// The Elo difference.
    pub elo: f64,
    /// Half the width of the interval for `elo`.
    pub elo_error: f64,
    /// The lower end of that interval.
    pub elo_low: f64,
    /// Its upper end.
    pub elo_high: f64,
    /// The likelihood of superiority, from 0 to 1.
    pub los: f64,
    /// Normalised Elo: the edge in standard deviations, so comparable across draw rates.
    pub nelo: f64,
    /// Half the width of the interval for `nelo`.
    pub nelo_error: f64,
    /// Where the errors and `los` come from.
    pub method: Method,
}

impl PairStatistics {
    /// The statistics of the pairs that scored 0, ½, 1, 1½ and 2 points.
    pub fn of(pentanomial: &[u64; 5]) -> Self {
        let moments = Moments::of(pentanomial);
        let Moments { pairs: size, mean, variance } = moments;
        let edge = mean - 0.5;
        let method = Method::suited_to(pentanomial);
        let ((low, high), z) = match method {
            Method::Normal => {
                let error = (variance / size).sqrt();
                ((mean - Z95 * error, mean + Z95 * error), edge / error)
            }
            Method::Likelihood => {
                let observed = Observed::new(pentanomial);
                let z = (2.0 * observed.cost_of_mean(0.5)).sqrt().copysign(edge);
                // The stand-ins for unseen results must not tilt a level score.
                (observed.interval(mean), if edge == 0.0 { 0.0 } else { z })
            }
            Method::Wilson => (moments.wilson(), 2.0 * edge * size.sqrt()),
        };
        // The deviation of a pair that the interval implies. `Method::Normal` gets its own back.
        let deviation = (high - low) / (2.0 * Z95) * size.sqrt();
        let nelo = NELO_PER_DEVIATION * edge / (SQRT_2 * deviation).max(f64::MIN_POSITIVE);
        let (elo_low, elo_high) = (elo_from_score(low), elo_from_score(high));
        Self {
            pairs: pairs(pentanomial),
            score: mean,
            elo: elo_from_score(mean),
            elo_error: (elo_high - elo_low) / 2.0,
            elo_low,
            elo_high,
            los: Normal::standard().cdf(z),
            nelo: nelo.clamp(-MAX_ELO, MAX_ELO),
            nelo_error: (Z95 * NELO_PER_DEVIATION / (2.0 * size).sqrt()).min(MAX_ELO),
            method,
        }
    }
}

/// The 95% Wilson interval of a share of trials, of which there is at least one.
pub fn share_interval(successes: u64, trials: u64) -> (f64, f64) {
    Moments::of(&[trials - successes, 0, 0, 0, successes]).wilson()
}
