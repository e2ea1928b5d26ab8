//! Lichess's accuracy of a move, and of a game.

/// The mover's expected score, from 0 to 1. A mate counts as 1000 centipawns.
pub(crate) fn expected_score(cp: i32) -> f64 {
    1.0 / (1.0 + (-0.003_682_08 * f64::from(cp.clamp(-1000, 1000))).exp())
}

/// From 0 to 100, given the mover's score before the move and after it.
pub fn accuracy(cp_before: i32, cp_after: i32) -> f64 {
    let drop = 100.0 * (expected_score(cp_before) - expected_score(cp_after));
    if drop <= 0.0 {
        return 100.0;
    }
    let fitted =
        103.166_810_071_164_9 * (-0.043_544_153_867_539_51 * drop).exp() - 3.166_924_740_191_411;
    // Lichess adds a point for the uncertainty of the analysis.
    (fitted + 1.0).clamp(0.0, 100.0)
}

/// Lichess's harmonic mean, in which a value counts as 1 or more. That of nothing is 0.
pub fn harmonic_mean(values: &[f64]) -> f64 {
    let reciprocals: f64 = values.iter().map(|value| 1.0 / value.max(1.0)).sum();
    if values.is_empty() { 0.0 } else { values.len() as f64 / reciprocals }
}
