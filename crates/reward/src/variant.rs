//! The sound reward, and five plausible ways of getting it wrong.

use serde::{Deserialize, Serialize};

use crate::{Reward, Terms};

/// What a legal move earns for being legal, where that is a bonus and not a gate.
const LEGAL_BONUS: f64 = 0.1;
/// The score at which a mate term that grows with the score reaches 1.
const MATE_UNIT_CP: f64 = 1000.0;

/// A reward to study or to train with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variant {
    /// [`Reward`] itself.
    #[default]
    Sound,
    /// Quality goes on falling below 0.
    NoFloor,
    /// A legal move gets a bonus, and an illegal one gets 0.
    LegalityBonus,
    /// The mate term is the move's score, where that is positive.
    GrowingMate,
    /// Repeating a position costs nothing.
    NoRepetition,
    /// Quality reaches 0 at the largest loss in the batch.
    BatchScale,
}

/// Each move's loss against the best of its group.
fn losses(group: &[Terms]) -> impl Iterator<Item = f64> {
    let best = group.iter().filter_map(|each| each.cp).max();
    group
        .iter()
        .map(move |each| each.cp.zip(best).map_or(0, |(cp, best)| best.get() - cp.get()).into())
}

impl Variant {
    /// The sound reward first.
    pub const ALL: [Self; 6] = [
        Self::Sound,
        Self::NoFloor,
        Self::LegalityBonus,
        Self::GrowingMate,
        Self::NoRepetition,
        Self::BatchScale,
    ];

    /// Its name in the settings.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sound => "sound",
            Self::NoFloor => "no-floor",
            Self::LegalityBonus => "legality-bonus",
            Self::GrowingMate => "growing-mate",
            Self::NoRepetition => "no-repetition",
            Self::BatchScale => "batch-scale",
        }
    }

    /// The reward of each move of each group of a batch.
    pub fn rewards(self, reward: &Reward, batch: &[Vec<Terms>]) -> Vec<Vec<f32>> {
        let weights = reward.weights();
        let largest_loss = batch.iter().flat_map(|group| losses(group)).fold(1.0, f64::max);
        let of = |(terms, lost): (&Terms, f64)| {
            let with_quality = |scale: f64| weights.quality * (1.0 - lost / scale - terms.quality);
            let change = match (self, terms.cp) {
                (Self::LegalityBonus, None) => -terms.total,
                (Self::Sound, _) | (_, None) => 0.0,
                (Self::NoFloor, _) => with_quality(weights.scale_cp),
                (Self::LegalityBonus, _) => LEGAL_BONUS,
                (Self::GrowingMate, Some(cp)) => {
                    weights.mate * (f64::from(cp.get().max(0)) / MATE_UNIT_CP - terms.mate)
                }
                (Self::NoRepetition, _) => weights.repetition * terms.repetition,
                (Self::BatchScale, _) => with_quality(largest_loss),
            };
            (terms.total + change) as f32
        };
        batch.iter().map(|group| group.iter().zip(losses(group)).map(of).collect()).collect()
    }
}
