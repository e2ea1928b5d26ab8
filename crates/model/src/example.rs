//! A position and the moves that need a logit, before any design has encoded them.

use outply_chess::shakmaty::{Chess, Move, Position};
use outply_chess::{Game, MoveFacts, MoveIndex};

/// A move that needs a logit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub index: MoveIndex,
    pub facts: MoveFacts,
    /// `None` if it is not legal.
    pub played: Option<Move>,
}

impl Choice {
    fn new(game: &Game, index: MoveIndex, played: Option<Move>) -> Self {
        Self { index, facts: played.map(|each| game.facts(each)).unwrap_or_default(), played }
    }

    fn legal(game: &Game, played: Move) -> Self {
        Self::new(game, game.index(played), Some(played))
    }
}

/// A position, and the moves that need a logit. It is small, and each design encodes it when it is used.
#[derive(Clone, Debug)]
pub struct Example {
    pub(crate) position: Chess,
    pub(crate) moves: Vec<Choice>,
    /// The move whose outcome a reward model is to score.
    judged: Option<Choice>,
    /// Whether a design that can tell the difference is to exchange the kingside and the queenside.
    pub(crate) is_mirrored: bool,
}

impl Example {
    fn new(game: &Game, moves: Vec<Choice>) -> Self {
        Self { position: game.position().clone(), moves, judged: None, is_mirrored: false }
    }

    /// The position with its legal moves, in the order of [`Game::legal_moves`].
    pub fn legal(game: &Game) -> Self {
        Self::with_legal_moves(game, game.legal_moves())
    }

    /// The position with the given moves, which must be legal.
    pub fn with_legal_moves(game: &Game, moves: &[Move]) -> Self {
        Self::new(game, moves.iter().map(|&each| Choice::legal(game, each)).collect())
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

    /// The position with the moves that a policy chooses among: the legal ones, or without the mask all.
    pub fn of_policy(game: &Game, legal_mask: bool) -> Self {
        if legal_mask { Self::legal(game) } else { Self::with_moves(game, MoveIndex::all()) }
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
    /// then symmetric, so each move keeps its place and its worth.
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

    /// The move of each of those numbers.
    pub(crate) fn choices(&self) -> impl Iterator<Item = &Choice> {
        self.moves.iter().chain(&self.judged)
    }

    /// The position, or for a reward model the one after its move.
    pub(crate) fn seen(&self) -> Chess {
        let mut position = self.position.clone();
        if let Some(played) = self.judged.and_then(|choice| choice.played) {
            position.play_unchecked(played);
        }
        position
    }
}
