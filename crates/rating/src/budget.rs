//! How many games a question needs, before any is played.
//!
//! Every game is taken to be won or lost. Draws make a match less noisy, so they lower the need.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::elo::ELO_PER_LOGIT;
use crate::{RatingError, elo_from_score};

/// The rounded quantile of the usual rule, so that its published tables come out to the game.
const Z: f64 = 1.96;

/// The chance that a match's interval excludes zero, given that the edge is real.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Power(f64);

impl Power {
    /// An even chance: the edge just equals the interval's half-width.
    pub const EVEN: Self = Self(0.5);

    /// A power from ½ up to, but not including, 1.
    pub fn new(chance: f64) -> Result<Self, RatingError> {
        let advice = "a power is a chance from 0.5 up to, but not including, 1; write 80% as 0.8";
        if (0.5..1.0).contains(&chance) {
            Ok(Self(chance))
        } else {
            Err(RatingError(advice.into()))
        }
    }

    /// The chance itself.
    pub fn chance(self) -> f64 {
        self.0
    }

    /// The smallest Elo edge that `games` games show with this power.
    pub fn resolvable_elo(self, games: u64) -> f64 {
        let z = self.standard_errors();
        elo_from_score(0.5 + z / (2.0 * (games as f64 + z * z).sqrt()))
    }

    /// How many standard errors the edge must measure.
    fn standard_errors(self) -> f64 {
        Z + Normal::standard().inverse_cdf(self.0)
    }
}

/// The games that a direct match needs to show an edge of `elo`, of either sign; 0 for no edge.
///
/// ```
/// use outply_rating::{Power, games_needed, resolvable_elo};
///
/// assert_eq!(resolvable_elo(200).round(), 48.0);
/// assert!(games_needed(48.0, Power::new(0.8)?) > 400);
/// # Ok::<(), outply_rating::RatingError>(())
/// ```
pub fn games_needed(elo: f64, power: Power) -> u64 {
    let edge = score_edge(elo);
    games(edge, (0.5 + edge) * (0.5 - edge), power)
}

/// The games, for both players together, that show the edge as a difference of two ladder ratings.
///
/// Each player gets half of the games, and their two variances add: four times the cost of a match.
pub fn ladder_games_needed(elo: f64, power: Power) -> u64 {
    games(score_edge(elo), 4.0 * 0.25, power)
}

/// The Elo edge that `games` games have an even chance of showing.
pub fn resolvable_elo(games: u64) -> f64 {
    Power::EVEN.resolvable_elo(games)
}

/// The expected score less ½.
fn score_edge(elo: f64) -> f64 {
    (elo / (2.0 * ELO_PER_LOGIT)).tanh() / 2.0
}

fn games(edge: f64, variance: f64, power: Power) -> u64 {
    if edge == 0.0 {
        return 0;
    }
    ((power.standard_errors() / edge).powi(2) * variance).ceil().max(1.0) as u64
}
