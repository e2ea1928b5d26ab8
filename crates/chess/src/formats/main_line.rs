//! The moves of a game as a file gives them, which may include null moves.

use shakmaty::{Chess, Move, Position};

use crate::{Game, hash};

/// A start position and legal moves from it. It is far cheaper to read and to hold than a [`Game`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MainLine {
    pub(crate) start: Chess,
    /// A null move is `None`, and never stands where its side is in check.
    pub(crate) moves: Vec<Option<Move>>,
}

impl MainLine {
    /// How many moves there are, null moves included.
    pub fn plies(&self) -> usize {
        self.moves.len()
    }

    /// The game after `plies` moves, or after all of them if there are fewer.
    ///
    /// The rules have no null move, so the game's history begins after the last one.
    pub fn game_at(&self, plies: usize) -> Game {
        let moves = &self.moves[..plies.min(self.moves.len())];
        let (earlier, kept) =
            moves.split_at(moves.iter().rposition(Option::is_none).map_or(0, |at| at + 1));
        let mut start = self.start.clone();
        for &played in earlier {
            advance(&mut start, played).expect("null moves are checked when read");
        }
        Game::of_legal_moves(start, kept.iter().flatten().copied().collect())
    }

    /// Whether the move after `ply` moves is a null move.
    pub fn is_null(&self, ply: usize) -> bool {
        self.moves.get(ply) == Some(&None)
    }

    /// The position after `ply` moves, and the move played in it. A null move gives `None`.
    pub fn turn(&self, ply: usize) -> Option<(Game, Move)> {
        let played = (*self.moves.get(ply)?)?;
        Some((self.game_at(ply), played))
    }

    /// The [`Game::key`] of the position before each move.
    pub fn keys(&self) -> impl Iterator<Item = u64> {
        self.moves.iter().scan(self.start.clone(), |position, played| {
            let key = hash(position);
            advance(position, *played)?;
            Some(key)
        })
    }
}

impl From<&Game> for MainLine {
    fn from(game: &Game) -> Self {
        Self {
            start: game.start().clone(),
            moves: game.moves().iter().copied().map(Some).collect(),
        }
    }
}

/// Plays a legal move or a null move. Gives `None` for a null move by a side that is in check.
pub(crate) fn advance(position: &mut Chess, played: Option<Move>) -> Option<()> {
    match played {
        Some(played) => position.play_unchecked(played),
        None => *position = pass(position)?,
    }
    Some(())
}

fn pass(position: &Chess) -> Option<Chess> {
    let mut setup = position.to_setup(shakmaty::EnPassantMode::Legal);
    setup.halfmoves = setup.halfmoves.saturating_add(1);
    setup.fullmoves = setup.fullmoves.saturating_add(setup.turn.is_black().into());
    setup.turn = !setup.turn;
    setup.ep_square = None;
    setup.position(shakmaty::CastlingMode::Standard).ok()
}
