//! What the transformers are shown of a position and of a move. The model and the Python package share it.

use outply_chess::MoveIndex;
use outply_chess::shakmaty::{
    Bitboard, Board, Color, EnPassantMode, Position, Role, Square, attacks,
};

use crate::example::{Choice, Example};

/// The inputs for each square.
///
/// For the mover and then the opponent: 6 kinds of piece, the squares each kind attacks, squares
/// attacked once or more, twice or more, and pinned pieces. Then castling rooks and the en passant square.
pub const PLANES: usize = 32;
/// The inputs for each move: whether it promotes to a knight, bishop, rook or queen; repeats a position; gives check.
pub const FACTS: usize = 6;

const SIDE: usize = 15;
const CASTLING: usize = 30;

/// An example's pieces, with the mover's as White, and mirrored if it is.
pub fn board(example: &Example) -> Board {
    let position = example.seen();
    let mut board = position.board().clone();
    if position.turn() == Color::Black {
        board.mirror();
    }
    if example.is_mirrored {
        board.flip_horizontal();
    }
    board
}

/// For each move, `from * 64 + to`, and a bit for each of its [`FACTS`].
pub fn moves(example: &Example) -> impl Iterator<Item = (u16, u8)> {
    example.candidates().map(|Choice { index, facts, .. }| {
        let (from, to) = index.squares();
        let promotion = index.promotion().map_or(0, |role| 1 << (role as u8 - Role::Knight as u8));
        let bits = promotion | u8::from(facts.repeats) << 4 | u8::from(facts.checks) << 5;
        (from as u16 * 64 + to as u16, bits)
    })
}

/// The squares that the moved piece would attack from where it lands.
pub fn reach(board: &Board, index: MoveIndex) -> Bitboard {
    let (from, to): (Square, Square) = index.squares();
    let role = index.promotion().or(board.role_at(from));
    role.map_or(Bitboard::EMPTY, |role| {
        attacks::attacks(to, role.of(Color::White), board.occupied().without(from))
    })
}

/// A set of squares for each plane, with the mover's side at the bottom, and mirrored if the example is.
pub fn planes(example: &Example) -> [u64; PLANES] {
    let position = example.seen();
    let (board, mover) = (position.board(), position.turn());
    let mut planes = [Bitboard::EMPTY; PLANES];
    for (side, colour) in planes.chunks_exact_mut(SIDE).zip([mover, !mover]) {
        for (kind, role) in Role::ALL.into_iter().enumerate() {
            side[kind] = board.by_piece(role.of(colour));
            for square in side[kind] {
                let attacked = attacks::attacks(square, role.of(colour), board.occupied());
                side[6 + kind] |= attacked;
                side[13] |= side[12] & attacked;
                side[12] |= attacked;
            }
        }
        side[14] = pinned(board, colour);
    }
    planes[CASTLING] = position.castles().castling_rights();
    planes[CASTLING + 1] = position.ep_square(EnPassantMode::Legal).into_iter().collect();
    let planes = planes.map(|plane| mover.fold_wb(plane, plane.flip_vertical()));
    planes.map(|plane| if example.is_mirrored { plane.flip_horizontal().0 } else { plane.0 })
}

/// The pieces of `colour` that alone stand between their king and an enemy slider.
fn pinned(board: &Board, colour: Color) -> Bitboard {
    let Some(king) = board.king_of(colour) else { return Bitboard::EMPTY };
    let sliders = (attacks::rook_attacks(king, Bitboard::EMPTY) & board.rooks_and_queens())
        | (attacks::bishop_attacks(king, Bitboard::EMPTY) & board.bishops_and_queens());
    (sliders & board.by_color(!colour))
        .into_iter()
        .filter_map(|slider| (attacks::between(king, slider) & board.occupied()).single_square())
        .collect::<Bitboard>()
        & board.by_color(colour)
}

#[cfg(test)]
mod tests {
    use outply_chess::Game;

    use super::*;

    fn planes(game: &Game) -> [u64; PLANES] {
        super::planes(&Example::legal(game))
    }

    fn squares(plane: u64) -> Vec<Square> {
        Bitboard(plane).into_iter().collect()
    }

    #[test]
    fn black_sees_the_board_as_white_sees_its_mirror_image() {
        let white = Game::from_fen("r3k3/8/8/3pP3/1b6/8/3N4/4K2R w Kq d6").unwrap();
        let black = Game::from_fen("4k2r/3n4/8/1B6/3Pp3/8/8/R3K3 b Qk d3").unwrap();
        assert_eq!(planes(&white), planes(&black));
        let seen = planes(&black);
        assert_eq!(squares(seen[14]), [Square::D2], "the pinned knight");
        assert_eq!(squares(seen[13]), [Square::F1], "king, rook and knight all reach f1");
        assert_eq!(squares(seen[30]), [Square::H1, Square::A8]);
        assert_eq!(squares(seen[31]), [Square::D6]);
    }

    #[test]
    fn a_mirrored_example_is_the_example_of_the_mirrored_position() {
        let sorted = |example: Example| {
            let mut moves: Vec<_> =
                example.candidates().map(|each| (each.index, each.facts)).collect();
            moves.sort_unstable_by_key(|&(index, _)| index);
            (super::planes(&example), board(&example), moves)
        };
        let of = |fen| Example::legal(&Game::from_fen(fen).unwrap());
        let mut example = of("1n2k3/P7/8/3pP3/1b6/8/3N4/4K2R w - d6");
        example.mirror();
        assert_eq!(sorted(example), sorted(of("3k2n1/7P/8/3Pp3/6b1/8/4N3/R2K4 w - e6")));
        let mut castles = Example::legal(&Game::new());
        castles.mirror();
        assert_eq!(super::planes(&castles), planes(&Game::new()));
    }
}
