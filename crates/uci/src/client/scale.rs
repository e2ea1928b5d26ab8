//! One centipawn scale for every version of Stockfish.
//!
//! From 15.1 on, 100 cp is the lead that wins half of its games. Earlier versions divide the same inner value by
//! that of a pawn in the endgame, so their scores are about 1.7 times as large.

use outply_chess::Centipawns;

/// The inner value of 100 cp: `PawnValueEg` in version 15, and `NormalizeToPawnValue` in 15.1.
const EARLIER: f64 = 208.0;
const LATER: f64 = 361.0;

/// What an engine's scores are multiplied by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale(f64);

impl Scale {
    /// Of the engine that gave this name, such as `Stockfish 14.1`.
    pub fn of(name: &str) -> Self {
        let version = name.split_whitespace().nth(1).unwrap_or_default();
        // Development builds were named by their date, as DDMMYY, until just before 15.1.
        let is_earlier = version.parse::<f64>().is_ok_and(|it| it < 15.05 || version.len() == 6);
        Self(if is_earlier { EARLIER / LATER } else { 1.0 })
    }

    pub fn apply(self, score: Centipawns) -> Centipawns {
        if [Centipawns::MATE, Centipawns::MATED].contains(&score) {
            return score;
        }
        Centipawns::saturating((f64::from(score.get()) * self.0).round() as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_before_15_1_are_scaled_down_and_a_mate_stays_a_mate() {
        let scaled = |name, cp| Scale::of(name).apply(Centipawns::saturating(cp)).get();
        for name in ["Stockfish 14.1", "Stockfish 15", "Stockfish 11 64 POPCNT", "Stockfish 220622"]
        {
            assert_eq!([361, -174, -10_000].map(|cp| scaled(name, cp)), [208, -100, -10_000]);
        }
        for name in ["Stockfish 15.1", "Stockfish 16", "Stockfish dev-20240101-abc", "Stockfish"] {
            assert_eq!(scaled(name, 361), 361);
        }
    }
}
