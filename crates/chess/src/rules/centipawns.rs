//! An engine's score for the side that moves.

use serde::Serialize;

/// A score in hundredths of a pawn, within ±10000.
///
/// Every forced mate is ±10000 whatever its distance, so that no reward pays for distance to mate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Centipawns(i32);

impl Centipawns {
    /// The mover has a forced mate.
    pub const MATE: Self = Self(10_000);
    /// The mover will be mated.
    pub const MATED: Self = Self(-10_000);
    /// A drawn position.
    pub const DRAW: Self = Self(0);

    /// Takes a score, or `None` if it lies beyond a mate.
    pub fn new(value: i32) -> Option<Self> {
        (Self::MATED.0..=Self::MATE.0).contains(&value).then_some(Self(value))
    }

    /// Takes any score, treating one beyond a mate as a mate.
    pub fn saturating(value: i64) -> Self {
        Self(value.clamp(Self::MATED.0.into(), Self::MATE.0.into()) as i32)
    }

    /// The score as a number.
    pub fn get(self) -> i32 {
        self.0
    }
}

impl std::ops::Neg for Centipawns {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}
