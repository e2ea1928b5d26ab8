//! The rows that describe a move's two squares as they were before it.

use crate::sparse::{ByPiece, View, rows};
use outply_chess::shakmaty::{Chess, Move, Position, Role, Square};

/// The version of the facts that the design reads.
pub const FACTS: u32 = 2;
/// For one side: no attacker, or the lowest one's role and whether there are one, two or more.
const ATTACKERS: usize = 1 + 6 * 3;

/// The table has the facts, then the 64 squares, and then who attacks an empty or an occupied square.
pub(super) fn table_rows() -> usize {
    rows(FACTS) + 64 + 2 * ATTACKERS * ATTACKERS
}

/// A position, ready to describe its squares.
pub struct Squares<'a> {
    position: &'a Chess,
    facts: ByPiece<'a>,
}

impl<'a> Squares<'a> {
    /// `rows` are the position's own, from [`crate::sparse::Features::positions`].
    pub fn new(position: &'a Chess, rows: &'a [u16]) -> Self {
        Self { position, facts: ByPiece::new(rows) }
    }

    /// The facts of the position as a whole, which both squares of every move add to their own.
    pub fn whole(&self) -> &'a [u16] {
        self.facts.whole
    }

    /// The rows of the square that a move leaves, and of the one where it lands.
    pub fn ends(&self, played: Move) -> [Vec<u16>; 2] {
        let to =
            played.castling_side().map_or(played.to(), |side| side.king_to(self.position.turn()));
        [played.from().unwrap_or(to), to].map(|square| self.rows(square))
    }

    fn rows(&self, square: Square) -> Vec<u16> {
        let (board, mover) = (self.position.board(), self.position.turn());
        let attackers = |colour| {
            let all = board.attacks_to(square, colour, board.occupied());
            let lowest = Role::ALL.into_iter().position(|role| (all & board.by_role(role)).any());
            lowest.map_or(0, |role| 3 * role + all.count().min(3))
        };
        let is_occupied = usize::from(board.occupied().contains(square));
        let control = (is_occupied * ATTACKERS + attackers(mover)) * ATTACKERS + attackers(!mover);
        let seen = View::of(self.position).square(square) as usize;
        let own = [seen, 64 + control].map(|row| (rows(FACTS) + row) as u16);
        [&own[..], self.facts.pieces[seen]].concat()
    }
}

#[cfg(test)]
mod tests {
    use outply_chess::Game;

    use super::*;
    use crate::{Example, facts};

    fn ends(fen: &str, text: &str) -> [Vec<u16>; 2] {
        let game = Game::from_fen(fen).unwrap();
        let features = facts::features(FACTS, &[Example::legal(&game)]);
        let shared = features.positions().next().unwrap().0;
        Squares::new(game.position(), shared).ends(game.parse_uci(text).unwrap())
    }

    #[test]
    fn a_square_has_its_place_its_attackers_and_its_pieces_facts_for_either_colour() {
        let [from, to] = ends("4k3/8/2p5/8/8/2N5/8/3RK3 w - - 0 1", "c3d5");
        // The knight and the rook attack d5 for the mover, and one pawn attacks it for the opponent.
        let [knight_first, one_pawn] = [3 + 2, 1];
        let expected = [Square::D5 as usize, 64 + knight_first * ATTACKERS + one_pawn];
        assert_eq!(to, expected.map(|row| (rows(FACTS) + row) as u16));
        // The first fact of a piece is its place, and the table has 64 of those for each role.
        assert_eq!(usize::from(from[2]), 1 + 64 + Square::C3 as usize);
        assert_eq!([from, to], ends("3kr3/8/5n2/8/8/5P2/8/3K4 b - - 0 1", "f6e4"));
    }
}
