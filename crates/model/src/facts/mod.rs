//! What the designs `sparse` and `deep` share: the facts of `outply_sparse`, as rows of a table to be summed.

#[cfg(feature = "libtorch")]
mod bags;

#[cfg(feature = "libtorch")]
pub use self::bags::{Bags, MoveSums};
use crate::Example;
use crate::sparse::{Candidate, Features};

/// About how many rows a middlegame has, and how many a move changes.
const ROWS_OF_A_POSITION: f64 = 240.0;
const ROWS_OF_A_MOVE: f64 = 80.0;
/// What one core takes to work out the facts of a position and all its legal moves.
pub const CORE_SECONDS: f64 = 60e-6;

/// How many rows are summed for a position with so many moves.
pub fn rows_summed(moves: f64) -> f64 {
    ROWS_OF_A_POSITION + moves * ROWS_OF_A_MOVE
}

/// `version` is that of the facts.
pub fn features(version: u32, examples: &[Example]) -> Features {
    let mut features = Features::new(version);
    for example in examples {
        let moves = example.choices();
        let moves =
            moves.map(|each| Candidate { played: each.played, repeats: each.facts.repeats });
        features.push(&example.position, moves);
    }
    features
}
