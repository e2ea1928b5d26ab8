//! What the network sees of a position and its moves.

use outply_game::shakmaty::{Bitboard, Board, Color, EnPassantMode, Position, Role, attacks};
use outply_game::{Game, MoveFacts, MoveIndex};
use tch::{Kind, Tensor};

use crate::Compute;

/// For the mover and then the opponent: 6 kinds of piece, the squares each kind attacks, squares
/// attacked once or more, twice or more, and pinned pieces. Then castling rooks and the en passant square.
pub(crate) const PLANES: usize = 32;
/// A move promotes to a knight, bishop, rook or queen; repeats a position; gives check.
pub(crate) const FACTS: usize = 6;
/// The logit that fills a row past its last move. It is finite so that `0 * logit` is 0.
pub const PADDING_LOGIT: f64 = -1e9;

/// A position as the side to move sees it, and the moves that need a logit.
#[derive(Clone, Debug)]
pub struct Example {
    planes: [u64; PLANES],
    moves: Vec<(MoveIndex, MoveFacts)>,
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
}

fn planes(game: &Game) -> [u64; PLANES] {
    let (position, mover) = (game.position(), game.turn());
    let board = position.board();
    let mut planes = [Bitboard::EMPTY; PLANES];
    for (side, colour) in planes.chunks_exact_mut(15).zip([mover, !mover]) {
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
    planes[30] = position.castles().castling_rights();
    planes[31] = position.ep_square(EnPassantMode::Legal).into_iter().collect();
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

/// A batch of examples as tensors. Rows with fewer moves than the longest are padded.
pub struct Inputs {
    /// `[examples, 64, PLANES]`
    pub(crate) squares: Tensor,
    /// `[examples, moves]`: `from * 64 + to`
    pub(crate) from_to: Tensor,
    /// `[examples, moves, FACTS]`
    pub(crate) facts: Tensor,
    /// `[examples, moves]`: true past a row's last move
    pub(crate) padding: Tensor,
}

impl Inputs {
    /// Puts examples on a device.
    pub fn new<'a>(examples: impl IntoIterator<Item = &'a Example>, compute: Compute) -> Self {
        let examples: Vec<&Example> = examples.into_iter().collect();
        let rows = examples.len();
        let width = examples.iter().map(|example| example.moves.len()).max().unwrap_or(0).max(1);
        let mut squares = vec![0u8; rows * 64 * PLANES];
        let mut from_to = vec![0i64; rows * width];
        let mut facts = vec![0u8; rows * width * FACTS];
        let mut padding = vec![true; rows * width];
        for (row, example) in examples.iter().enumerate() {
            for (plane, &bits) in example.planes.iter().enumerate() {
                for square in Bitboard(bits) {
                    squares[(row * 64 + square as usize) * PLANES + plane] = 1;
                }
            }
            for (slot, &(index, known)) in (row * width..).zip(&example.moves) {
                let (from, to) = index.squares();
                from_to[slot] = from as i64 * 64 + to as i64;
                padding[slot] = false;
                let flags = &mut facts[slot * FACTS..][..FACTS];
                if let Some(role) = index.promotion() {
                    flags[role as usize - Role::Knight as usize] = 1;
                }
                (flags[4], flags[5]) = (known.repeats.into(), known.checks.into());
            }
        }
        let (rows, width) = (rows as i64, width as i64);
        let place = |tensor: Tensor, shape: &[i64]| tensor.view(shape).to_device(compute.device());
        Self {
            squares: place(Tensor::from_slice(&squares), &[rows, 64, PLANES as i64])
                .to_kind(compute.kind()),
            from_to: place(Tensor::from_slice(&from_to), &[rows, width]),
            facts: place(Tensor::from_slice(&facts), &[rows, width, FACTS as i64])
                .to_kind(Kind::Float),
            padding: place(Tensor::from_slice(&padding), &[rows, width]),
        }
    }
}

#[cfg(test)]
mod tests {
    use outply_game::shakmaty::Square;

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
}
