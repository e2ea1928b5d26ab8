//! The Elo scale.

use std::f64::consts::LN_10;

/// The largest Elo difference that is reported. A perfect score would otherwise be infinite.
pub const MAX_ELO: f64 = 1200.0;

/// Elo points in one unit of log-odds.
pub(crate) const ELO_PER_LOGIT: f64 = 400.0 / LN_10;

/// Normalised Elo at an edge of one standard deviation of a game's score.
pub(crate) const NELO_PER_DEVIATION: f64 = 800.0 / LN_10;

/// Standard errors on each side of a 95% interval.
pub(crate) const Z95: f64 = 1.959_964;
/// The normal quantile of an 80% chance.
pub(crate) const Z80: f64 = 0.841_621;

/// The Elo difference at which `score`, from 0 to 1, is expected. It is capped at ±[`MAX_ELO`].
pub fn elo_from_score(score: f64) -> f64 {
    let score = score.clamp(0.0, 1.0);
    (ELO_PER_LOGIT * (score / (1.0 - score)).ln()).clamp(-MAX_ELO, MAX_ELO)
}

/// The expected score, from 0 to 1, of a player who is `elo` stronger than the opponent.
pub fn score_from_elo(elo: f64) -> f64 {
    1.0 / (1.0 + (-elo / ELO_PER_LOGIT).exp())
}
