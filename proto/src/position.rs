//! Games on the wire.

use outply_chess::{Game, MoveIndex};

use crate::Rejection;
use crate::wire::Position;

/// Longer than almost any game, and than the 100 plies after which the rules forget.
const MAX_HISTORY: usize = 1024;
const MAX_FEN: usize = 128;

impl From<&Game> for Position {
    /// The game since its last capture or pawn move, which is all that rules and rewards can see.
    fn from(game: &Game) -> Self {
        Self::whole(&game.recent())
    }
}

impl Position {
    /// The game from its start.
    pub fn whole(game: &Game) -> Self {
        Self { fen: game.start_fen(), moves: game.indices().map(MoveIndex::get).collect() }
    }

    /// As much of the game as a network needs. Replaying a whole one costs more than a small network does.
    pub fn new(game: &Game, whole_games: bool) -> Self {
        if whole_games && game.moves().len() <= MAX_HISTORY {
            Self::whole(game)
        } else {
            game.into()
        }
    }

    /// Replays a position to move in. One with no legal move is refused.
    pub fn game(&self) -> Result<Game, Rejection> {
        Some(self.replay()?)
            .filter(|game| !game.legal_moves().is_empty())
            .ok_or(Rejection::Position)
    }

    /// Replays the moves, which may end the game.
    pub fn replay(&self) -> Result<Game, Rejection> {
        if self.moves.len() > MAX_HISTORY || self.fen.len() > MAX_FEN {
            return Err(Rejection::Position);
        }
        let mut game = Game::from_fen(&self.fen).map_err(|_| Rejection::Position)?;
        for &index in &self.moves {
            let played = MoveIndex::new(index).and_then(|index| game.legal_move(index));
            game.play(played.ok_or(Rejection::Position)?);
        }
        Ok(game)
    }
}
