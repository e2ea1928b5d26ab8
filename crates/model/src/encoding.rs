//! What the network sees of a position and its moves.

use outply_game::shakmaty::{
    Bitboard, Board, Chess, Color, EnPassantMode, Move, Position, Role, Square, attacks,
};
use outply_game::{Game, MoveFacts, MoveIndex};

/// For the mover and then the opponent: 6 kinds of piece, the squares each kind attacks, squares
/// attacked once or more, twice or more, and pinned pieces. Then castling rooks and the en passant square.
pub(crate) const PLANES: usize = 32;
/// A move promotes to a knight, bishop, rook or queen; repeats a position; gives check.
pub(crate) const FACTS: usize = 6;
const SIDE: usize = 15;
const CASTLING: usize = 30;

/// A position as the side to move sees it, and the moves that need a logit.
#[derive(Clone, Debug)]
pub struct Example {
    pub(crate) planes: [u64; PLANES],
    pub(crate) moves: Vec<(MoveIndex, MoveFacts)>,
}

impl Example {
    /// The position with its legal moves, in the order of [`Game::legal_moves`].
    pub fn legal(game: &Game) -> Self {
        let moves = game.legal_moves().iter().map(|&each| (game.index(each), game.facts(each)));
        Self { planes: planes(game), moves: moves.collect() }
    }

    /// The position with the given moves, which need not be legal.
    pub fn with_moves(game: &Game, moves: impl IntoIterator<Item = MoveIndex>) -> Self {
        let mut example = Self::legal(game);
        let mut legal = std::mem::take(&mut example.moves);
        legal.sort_unstable_by_key(|&(index, _)| index);
        example.moves.extend(moves.into_iter().map(|index| {
            let found = legal.binary_search_by_key(&index, |&(index, _)| index);
            found.map_or((index, MoveFacts::default()), |at| legal[at])
        }));
        example
    }

    /// The moves, in the order of their logits.
    pub fn moves(&self) -> impl ExactSizeIterator<Item = MoveIndex> {
        self.moves.iter().map(|&(index, _)| index)
    }

    /// The position after a legal move, with no moves of its own: what a reward model scores.
    pub fn after(game: &Game, played: Move) -> Self {
        let mut position = game.position().clone();
        position.play_unchecked(played);
        Self { planes: planes_of(&position), moves: Vec::new() }
    }

    /// Exchanges the kingside and the queenside, unless either player can still castle. The rules are
    /// then symmetric, so each move keeps its place and its worth.
    pub fn mirror(&mut self) {
        if self.planes[CASTLING] == 0 {
            self.planes = self.planes.map(|plane| Bitboard(plane).flip_horizontal().0);
            self.moves.iter_mut().for_each(|(index, _)| *index = index.mirrored());
        }
    }

    /// The pieces, with the mover's as White.
    pub(crate) fn board(&self) -> Board {
        let mut board = Board::empty();
        for (side, colour) in self.planes.chunks_exact(SIDE).zip([Color::White, Color::Black]) {
            for (&plane, role) in side.iter().zip(Role::ALL) {
                Bitboard(plane)
                    .into_iter()
                    .for_each(|square| board.set_piece_at(square, role.of(colour)));
            }
        }
        board
    }
}

/// The squares that the moved piece would attack from where it lands.
pub(crate) fn reach(board: &Board, index: MoveIndex) -> Bitboard {
    let (from, to): (Square, Square) = index.squares();
    let role = index.promotion().or(board.role_at(from));
    role.map_or(Bitboard::EMPTY, |role| {
        attacks::attacks(to, role.of(Color::White), board.occupied().without(from))
    })
}

fn planes(game: &Game) -> [u64; PLANES] {
    planes_of(game.position())
}

fn planes_of(position: &Chess) -> [u64; PLANES] {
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

#[cfg(test)]
mod tests {
    use super::*;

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
        let sorted = |mut example: Example| {
            example.moves.sort_unstable_by_key(|&(index, _)| index);
            (example.planes, example.moves)
        };
        let of = |fen| Example::legal(&Game::from_fen(fen).unwrap());
        let mut example = of("1n2k3/P7/8/3pP3/1b6/8/3N4/4K2R w - d6");
        example.mirror();
        assert_eq!(sorted(example), sorted(of("3k2n1/7P/8/3Pp3/6b1/8/4N3/R2K4 w - e6")));
        let mut castles = Example::legal(&Game::new());
        castles.mirror();
        assert_eq!(castles.planes, planes(&Game::new()));
    }
}
