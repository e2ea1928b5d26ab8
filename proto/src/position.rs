//! Games on the wire.

use outply_game::{Game, MoveIndex};

use crate::Rejection;
use crate::wire::Position;

/// Longer than any book line, and than the 100 plies after which history stops mattering.
const MAX_HISTORY: usize = 1024;
const MAX_FEN: usize = 128;

impl From<&Game> for Position {
    /// The game since its last capture or pawn move, which is all that rules and rewards can see.
    fn from(game: &Game) -> Self {
        let recent = game.recent();
        let first = outply_game::shakmaty::Position::turn(recent.start());
        let movers = [first, !first].into_iter().cycle();
        let moves = recent.moves().iter().zip(movers);
        Self {
            fen: recent.start_fen(),
            moves: moves.map(|(&played, mover)| MoveIndex::of(played, mover).get()).collect(),
        }
    }
}

impl Position {
    /// Replays the position. One with no legal move is refused.
    pub fn game(&self) -> Result<Game, Rejection> {
        if self.moves.len() > MAX_HISTORY || self.fen.len() > MAX_FEN {
            return Err(Rejection::Position);
        }
        let mut game = Game::from_fen(&self.fen).map_err(|_| Rejection::Position)?;
        for &index in &self.moves {
            let played = MoveIndex::new(index).and_then(|index| game.legal_move(index));
            game.play(played.ok_or(Rejection::Position)?);
        }
        if game.legal_moves().is_empty() { Err(Rejection::Position) } else { Ok(game) }
    }
}
