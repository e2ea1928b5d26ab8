//! What the transformers are shown of a position and of a move. The model and the Python package share it.

use outply_game::shakmaty::{
    Bitboard, Board, Chess, Color, EnPassantMode, Position, Role, Square, attacks,
};
use outply_game::{MoveFacts, MoveIndex};

use crate::PLANES;

const SIDE: usize = 15;
const CASTLING: usize = 30;

/// A position's pieces, with the mover's as White.
pub fn movers_board(position: &Chess) -> Board {
    let mut board = position.board().clone();
    if position.turn() == Color::Black {
        board.mirror();
    }
    board
}

/// A bit for each of a move's facts: its promotion, whether it repeats a position, and whether it checks.
pub fn fact_bits(index: MoveIndex, facts: MoveFacts) -> u8 {
    let promotion = index.promotion().map_or(0, |role| 1 << (role as u8 - Role::Knight as u8));
    promotion | u8::from(facts.repeats) << 4 | u8::from(facts.checks) << 5
}

/// The squares that the moved piece would attack from where it lands.
pub fn reach(board: &Board, index: MoveIndex) -> Bitboard {
    let (from, to): (Square, Square) = index.squares();
    let role = index.promotion().or(board.role_at(from));
    role.map_or(Bitboard::EMPTY, |role| {
        attacks::attacks(to, role.of(Color::White), board.occupied().without(from))
    })
}

/// A set of squares for each plane, with the mover's side at the bottom.
pub fn planes_of(position: &Chess) -> [u64; PLANES] {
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
    planes.map(|plane| mover.fold_wb(plane, plane.flip_vertical()).0)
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
