//! The rows that describe a move's two squares as they were before it.

use outply_chess::shakmaty::{Chess, Move, Position, Role, Square};

use crate::Example;
use crate::facts::{ByPiece, Features, View, rows};

/// The version of the facts that the design reads.
pub(super) const FACTS: u32 = 2;
/// For one side: no attacker, or the lowest one's role and whether there are one, two or more.
const ATTACKERS: usize = 1 + 6 * 3;

/// The table has the facts, then the 64 squares, and then who attacks an empty or an occupied square.
pub(super) fn table_rows() -> usize {
    rows(FACTS) + 64 + 2 * ATTACKERS * ATTACKERS
}

/// One example's rows of that table.
pub struct Squares {
    /// The facts of the position as a whole, which both squares of every move add to their own.
    pub whole: Vec<u16>,
    /// For each move, the rows of the square that it leaves, and then of the one where it lands. An illegal
    /// move's two sets are empty.
    pub ends: Vec<Vec<u16>>,
}

/// All that the design reads of a batch. The model and the Python package share it.
pub fn encode(examples: &[Example]) -> (Features, Vec<Squares>) {
    let features = Features::new(FACTS, examples);
    let mut all = Vec::new();
    for (example, (rows, _)) in examples.iter().zip(features.positions()) {
        let (position, facts) = (&example.position, ByPiece::new(rows));
        let ends = |played: Move| {
            let to =
                played.castling_side().map_or(played.to(), |side| side.king_to(position.turn()));
            [played.from().unwrap_or(to), to].map(|square| square_rows(position, &facts, square))
        };
        let ends = example.choices().flat_map(|choice| choice.played.map(ends).unwrap_or_default());
        all.push(Squares { whole: facts.whole.to_vec(), ends: ends.collect() });
    }
    (features, all)
}

fn square_rows(position: &Chess, facts: &ByPiece, square: Square) -> Vec<u16> {
    let (board, mover) = (position.board(), position.turn());
    let attackers = |colour| {
        let all = board.attacks_to(square, colour, board.occupied());
        let lowest = Role::ALL.into_iter().position(|role| (all & board.by_role(role)).any());
        lowest.map_or(0, |role| 3 * role + all.count().min(3))
    };
    let is_occupied = usize::from(board.occupied().contains(square));
    let control = (is_occupied * ATTACKERS + attackers(mover)) * ATTACKERS + attackers(!mover);
    let seen = View::of(position).square(square) as usize;
    let own = [seen, 64 + control].map(|row| (rows(FACTS) + row) as u16);
    [&own[..], facts.pieces[seen]].concat()
}

#[cfg(test)]
mod tests {
    use outply_chess::Game;

    use super::*;

    fn ends(fen: &str, text: &str) -> [Vec<u16>; 2] {
        let game = Game::from_fen(fen).unwrap();
        let (_, mut squares) = encode(&[Example::after(&game, game.parse_uci(text).unwrap())]);
        squares.remove(0).ends.try_into().unwrap()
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
