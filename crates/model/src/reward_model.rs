//! A network that scores moves in the engine's place.

use outply_chess::Centipawns;

use crate::{Compute, Example, Frozen, Head, ModelError};

/// A Bradley-Terry score has no unit. A lead of 1, which is odds of e to 1, is taken as a pawn.
const CP_PER_UNIT: f32 = 100.0;

/// A network of a policy's design that gives one number for the position after a move.
pub struct RewardModel(Frozen);

impl RewardModel {
    /// Reads a model file.
    pub fn from_safetensors(bytes: &[u8], compute: Compute) -> Result<Self, ModelError> {
        Frozen::from_safetensors(bytes, Head::Value, compute).map(Self)
    }

    /// The network's one output for each [`Example::after`].
    pub fn outputs(&self, examples: &[Example]) -> Vec<Vec<f32>> {
        self.0.logits_of(examples)
    }

    /// The mover's score that an output stands for. Only differences within a position mean anything.
    pub fn centipawns(output: f32) -> Centipawns {
        Centipawns::saturating((output * CP_PER_UNIT).round() as i64)
    }
}
