//! The facts that the policy reads, from the board up: `board`, `attack_map` and `tactics` work out what
//! is true, and `pieces`, `captures`, `whole` and `moves` turn that into the rows that `table` lays out.
//!
//! Functions here are always inlined, so that they are compiled for the instruction set that
//! [`crate::sparse::Features`] chooses at run time.

mod attack_map;
mod board;
mod captures;
mod moves;
mod pieces;
mod table;
mod tactics;
mod whole;

pub use self::board::{Board, View};
pub use self::moves::{illegal_row, move_rows};
pub use self::pieces::{PieceRows, changed_pawns, piece_rows};
pub use self::table::{NONE, Row, VERSION, describes_piece, place_of, rows};
pub use self::tactics::Tactics;
pub use self::whole::{WholeRows, whole_rows};

#[cfg(test)]
mod tests;
