//! A game as a `position` command.

use std::fmt::Write;

use outply_chess::Game;
use outply_chess::shakmaty::CastlingMode;

const INITIAL: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// Appends the line that gives the game's start and every move since.
pub(crate) fn push_position(text: &mut String, game: &Game) {
    match game.start_fen().as_str() {
        // Some small engines know only this form.
        INITIAL => text.push_str("position startpos"),
        fen => text.extend(["position fen ", fen]),
    }
    if !game.moves().is_empty() {
        text.push_str(" moves");
    }
    for played in game.moves() {
        let _ = write!(text, " {}", played.to_uci(CastlingMode::Standard));
    }
    text.push('\n');
}
