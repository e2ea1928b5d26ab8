//! A position together with the moves that led to it, as several formats give it.

use crate::Game;
use crate::formats::error::quoted;
use crate::formats::notation::play_uci_line;

/// The game in which `moves`, in UCI notation, lead from `start` to the position of `end`.
pub fn with_history(start: &str, moves: &str, end: &Game) -> Result<Game, String> {
    let mut game = Game::from_fen(start).map_err(|error| format!("{}: {error}", quoted(start)))?;
    play_uci_line(game.start(), moves)?.into_iter().for_each(|played| game.play(played));
    (game.key() == end.key()).then_some(game).ok_or("it does not lead to `fen`".into())
}
