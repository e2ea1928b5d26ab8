//! What the network sees of a position and its moves.

use outply_game::shakmaty::{Bitboard, Board, Chess, Move, Position};
use outply_game::{Game, MoveFacts, MoveIndex};
use outply_layout::PLANES;
use outply_layout::planes::{movers_board, planes_of};
use outply_sparse::{Candidate, Features};

/// A move that needs a logit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub index: MoveIndex,
    pub facts: MoveFacts,
    /// `None` if it is not legal.
    played: Option<Move>,
}

impl Choice {
    fn new(game: &Game, index: MoveIndex, played: Option<Move>) -> Self {
        Self { index, facts: played.map(|each| game.facts(each)).unwrap_or_default(), played }
    }

    fn legal(game: &Game, played: Move) -> Self {
        Self::new(game, game.index(played), Some(played))
    }

    fn candidate(&self) -> Candidate {
        Candidate { played: self.played, repeats: self.facts.repeats }
    }
}

/// A position, and the moves that need a logit. It is small, and each design encodes it when it is used.
#[derive(Clone, Debug)]
pub struct Example {
    position: Chess,
    pub(crate) moves: Vec<Choice>,
    /// The move whose outcome a reward model is to score.
    judged: Option<Choice>,
    is_mirrored: bool,
}

impl Example {
    fn new(game: &Game, moves: Vec<Choice>) -> Self {
        Self { position: game.position().clone(), moves, judged: None, is_mirrored: false }
    }

    /// The position with its legal moves, in the order of [`Game::legal_moves`].
    pub fn legal(game: &Game) -> Self {
        Self::new(game, game.legal_moves().iter().map(|&each| Choice::legal(game, each)).collect())
    }

    /// The position with the given moves, which need not be legal.
    pub fn with_moves(game: &Game, moves: impl IntoIterator<Item = MoveIndex>) -> Self {
        let mut legal: Vec<_> =
            game.legal_moves().iter().map(|&each| (game.index(each), each)).collect();
        legal.sort_unstable_by_key(|&(index, _)| index);
        let choice = |index| {
            let found = legal.binary_search_by_key(&index, |&(index, _)| index);
            Choice::new(game, index, found.ok().map(|at| legal[at].1))
        };
        Self::new(game, moves.into_iter().map(choice).collect())
    }

    /// The moves, in the order of their logits.
    pub fn moves(&self) -> impl ExactSizeIterator<Item = MoveIndex> {
        self.moves.iter().map(|choice| choice.index)
    }

    /// The position after a legal move, with no moves of its own: what a reward model scores.
    pub fn after(game: &Game, played: Move) -> Self {
        Self { judged: Some(Choice::legal(game, played)), ..Self::new(game, Vec::new()) }
    }

    /// Exchanges the kingside and the queenside, unless either player can still castle. The rules are
    /// then symmetric, so each move keeps its place and its worth. The sparse design sees no difference.
    pub fn mirror(&mut self) {
        if self.seen().castles().is_empty() {
            self.is_mirrored = !self.is_mirrored;
            self.moves.iter_mut().for_each(|choice| choice.index = choice.index.mirrored());
        }
    }

    /// How many numbers a network gives for it.
    pub(crate) fn outputs(&self) -> usize {
        self.moves.len() + usize::from(self.judged.is_some())
    }

    /// What the sparse design reads.
    pub(crate) fn add_to(&self, features: &mut Features) {
        features.push(&self.position, self.moves.iter().chain(&self.judged).map(Choice::candidate));
    }

    /// What a transformer reads.
    pub(crate) fn planes(&self) -> [u64; PLANES] {
        let planes = planes_of(&self.seen());
        if self.is_mirrored {
            planes.map(|plane| Bitboard(plane).flip_horizontal().0)
        } else {
            planes
        }
    }

    /// The position that a transformer is shown.
    fn seen(&self) -> Chess {
        let mut position = self.position.clone();
        if let Some(played) = self.judged.and_then(|choice| choice.played) {
            position.play_unchecked(played);
        }
        position
    }

    /// Its pieces, with the mover's as White.
    pub(crate) fn board(&self) -> Board {
        let mut board = movers_board(&self.seen());
        if self.is_mirrored {
            board.flip_horizontal();
        }
        board
    }
}

#[cfg(test)]
mod tests {
    use outply_game::shakmaty::Square;

    use super::*;

    fn planes(game: &Game) -> [u64; PLANES] {
        Example::legal(game).planes()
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
                example.moves.iter().map(|each| (each.index, each.facts)).collect();
            moves.sort_unstable_by_key(|&(index, _)| index);
            (example.planes(), example.board(), moves)
        };
        let of = |fen| Example::legal(&Game::from_fen(fen).unwrap());
        let mut example = of("1n2k3/P7/8/3pP3/1b6/8/3N4/4K2R w - d6");
        example.mirror();
        assert_eq!(sorted(example), sorted(of("3k2n1/7P/8/3Pp3/6b1/8/4N3/R2K4 w - e6")));
        let mut castles = Example::legal(&Game::new());
        castles.mirror();
        assert_eq!(castles.planes(), planes(&Game::new()));
    }
}
