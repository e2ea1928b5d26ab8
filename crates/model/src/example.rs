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
    /// The moves that led to it, as far back as they are known.
    pub(crate) history: Box<[MoveIndex]>,
    /// Whether they go back to the initial position.
    pub(crate) is_whole_game: bool,
    moves: Vec<Choice>,
    /// Whether every move index needs a logit. `moves` then has only the legal ones, by index.
    is_unmasked: bool,
    /// The move whose outcome a reward model is to score.
    judged: Option<Choice>,
    /// Whether a design that can tell the difference is to exchange the kingside and the queenside.
    pub(crate) is_mirrored: bool,
}

impl Example {
    fn new(game: &Game, moves: Vec<Choice>) -> Self {
        Self {
            position: game.position().clone(),
            history: game.indices().collect(),
            is_whole_game: *game.start() == Chess::new(),
            moves,
            is_unmasked: false,
            judged: None,
            is_mirrored: false,
        }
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
        let mut example = Self { is_unmasked: !legal_mask, ..Self::legal(game) };
        if example.is_unmasked {
            example.moves.sort_unstable_by_key(|choice| choice.index);
        }
        example
    }

    /// The moves, in the order of their logits.
    pub fn moves(&self) -> impl ExactSizeIterator<Item = MoveIndex> {
        self.candidates().map(|choice| choice.index)
    }

    /// The same, with what the rules say of each.
    pub(crate) fn candidates(&self) -> impl ExactSizeIterator<Item = Choice> {
        let count = if self.is_unmasked { MoveIndex::COUNT } else { self.moves.len() };
        let mut legal = self.moves.iter().copied().peekable();
        (0..count as u32).map(move |at| {
            let listed = legal.next_if(|choice| !self.is_unmasked || choice.index.get() == at);
            let choice = listed.unwrap_or_else(|| Choice {
                index: MoveIndex::new(at).expect("it is below the count"),
                facts: MoveFacts::default(),
                played: None,
            });
            if self.is_mirrored {
                Choice { index: choice.index.mirrored(), ..choice }
            } else {
                choice
            }
        })
    }

    /// The position after a legal move, with no moves of its own: what a reward model scores.
    pub fn after(game: &Game, played: Move) -> Self {
        Self { judged: Some(Choice::legal(game, played)), ..Self::new(game, Vec::new()) }
    }

    /// Exchanges the kingside and the queenside, unless either player can still castle. The rules are
    /// then symmetric, so each move keeps its place and its worth.
    pub fn mirror(&mut self) {
        self.is_mirrored ^= self.seen().castles().is_empty();
    }

    /// How many numbers a network gives for it.
    pub(crate) fn outputs(&self) -> usize {
        self.candidates().len() + usize::from(self.judged.is_some())
    }

    /// The move of each of those numbers.
    pub(crate) fn choices(&self) -> impl Iterator<Item = Choice> {
        self.candidates().chain(self.judged)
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

/// The length of a batch's padded rows of moves, and so of logits.
pub(crate) fn columns(examples: &[Example]) -> usize {
    examples.iter().map(Example::outputs).fold(1, usize::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_the_mask_every_index_has_its_place_and_the_legal_ones_their_facts() {
        let game = Game::from_fen("1n2k3/P7/8/3pP3/1b6/8/3N4/4K2R w - d6").unwrap();
        let mut both =
            [Example::of_policy(&game, false), Example::with_moves(&game, MoveIndex::all())];
        for _ in 0..2 {
            let [compact, listed] = both.each_ref().map(|example| {
                example.choices().map(|it| (it.index, it.facts, it.played)).collect::<Vec<_>>()
            });
            assert_eq!(compact, listed);
            both.iter_mut().for_each(Example::mirror);
        }
    }
}
