//! The facts about positions and moves that the designs `sparse` and `deep` read. Each fact selects one row
//! of a learnt table, and the rows are summed.
//!
//! Every fact follows from the rules. Pieces have an order but no values, and no reply is played.
//!
//! From the board up: `board`, `attack_map` and `tactics` work out what is true, `pieces`, `captures`, `whole`
//! and `moves` turn that into the rows that `table` lays out, and [`Features`] gathers those of a batch. Their
//! functions are always inlined, so that they are compiled for the instruction set that it chooses at run time.

mod attack_map;
#[cfg(feature = "libtorch")]
pub(crate) mod bags;
mod board;
mod by_piece;
mod captures;
mod features;
mod moves;
mod pieces;
mod table;
mod tactics;
#[cfg(test)]
mod tests;
mod whole;

pub(crate) use self::board::View;
pub(crate) use self::by_piece::ByPiece;
pub use self::features::{Features, MoveRows};
pub use self::table::{VERSION, rows};

/// About how many rows a middlegame has, and how many a move changes.
const ROWS_OF_A_POSITION: f64 = 240.0;
const ROWS_OF_A_MOVE: f64 = 80.0;
/// What one core takes to work out the facts of a position and all its legal moves.
pub(crate) const CORE_SECONDS: f64 = 60e-6;

/// How many rows are summed for a position with so many moves.
pub(crate) fn rows_summed(moves: f64) -> f64 {
    ROWS_OF_A_POSITION + moves * ROWS_OF_A_MOVE
}
