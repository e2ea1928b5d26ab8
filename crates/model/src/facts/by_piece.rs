//! A position's rows, sorted by what they describe.

use super::table::{describes_piece, place_of};

/// The rows of each piece, and those of the position as a whole.
pub struct ByPiece<'a> {
    /// By square, as [`super::View`] turns the board. An empty square has none.
    pub pieces: [&'a [u16]; 64],
    /// The rest.
    pub whole: &'a [u16],
}

impl<'a> ByPiece<'a> {
    /// [`super::Features`] lists a position's rows piece by piece, each beginning with its place.
    pub fn new(rows: &'a [u16]) -> Self {
        let (of_pieces, whole) = rows.split_at(rows.partition_point(|&row| describes_piece(row)));
        let mut pieces = [&rows[..0]; 64];
        for own in of_pieces.chunk_by(|_, &next| place_of(next).is_none()) {
            pieces[place_of(own[0]).expect("a piece's first row is its place")] = own;
        }
        Self { pieces, whole }
    }
}
