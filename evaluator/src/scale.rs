//! One scale for the `UCI_Elo` of every Stockfish.
//!
//! `UCI_Elo` only chooses a skill level. Version 16 changed how, after its makers had measured the levels
//! against rated engines (Stockfish commit a08b8d4e9). The earlier formula is up to 500 Elo off.

use std::ops::RangeInclusive;

pub const SCALE: &str = "Stockfish 16's UCI_Elo, which is anchored to CCRL";

/// The range that the versions with the earlier formula declare.
const EARLIER_RANGE: RangeInclusive<i64> = 1350..=2850;
/// The measured Elo of skill levels 0 to 19.
const LEVELS: [f64; 20] = [
    1320.1, 1467.6, 1608.4, 1742.3, 1922.9, 2203.7, 2363.2, 2499.5, 2596.2, 2702.8, 2788.3, 2855.5,
    2923.1, 2972.9, 3024.8, 3069.5, 3111.2, 3141.3, 3170.3, 3191.1,
];

/// How strong an engine plays at `uci_elo`, given the range that it declares for that option.
pub fn strength(uci_elo: i64, range: &RangeInclusive<i64>) -> f64 {
    if *range != EARLIER_RANGE {
        return uci_elo as f64;
    }
    let level = ((uci_elo as f64 - 1346.6) / 143.4).powf(1.0 / 0.806);
    let (below, above) = (LEVELS[level as usize], LEVELS[level as usize + 1]);
    (below + level.fract() * (above - below)).round()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_15_is_put_on_the_scale_of_version_16_which_stays_as_it_is() {
        for (uci_elo, about) in
            [(1350, 1320.0), (1564, 1560.0), (1778, 1910.0), (1992, 2430.0), (2207, 2720.0)]
        {
            assert!((strength(uci_elo, &(1350..=2850)) - about).abs() <= 5.0, "{uci_elo}");
            assert_eq!(strength(uci_elo, &(1320..=3190)), uci_elo as f64);
        }
        assert!((3170.0..3191.0).contains(&strength(2850, &(1350..=2850))));
    }
}
