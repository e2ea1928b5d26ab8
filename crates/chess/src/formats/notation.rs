//! Moves and positions, as programs and people write it.

use std::borrow::Cow;

use shakmaty::san::{San, SanError};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position, Role};

use crate::formats::error::quoted;
use crate::{Game, fen};

/// Reads the FEN in a field of a record. The error quotes it.
pub(crate) fn read_fen(text: &str) -> Result<Game, String> {
    Game::from_fen(text).map_err(|error| format!("FEN {}: {error}", quoted(text)))
}

/// Reads one legal move in SAN, long algebraic or UCI notation. The error says why it is none.
pub fn read_move(position: &Chess, text: &str) -> Result<Move, String> {
    parse_move(position, without_marks(text.trim()))?
        .ok_or_else(|| "a null move cannot be played".into())
}

/// A move without the signs of check and en passant, and without the glyphs that judge it or the position.
pub(crate) fn without_marks(word: &str) -> &str {
    // Some exports escape the `$` of a glyph, which leaves a backslash.
    let is_mark = |letter: char| "\\+#!?=-/~<> ".contains(letter) || is_glyph(letter);
    // Only these stand before a move. Any other symbol there may be a piece, in a font of figurines.
    let word = word
        .trim_start_matches(['⌓', 'Δ', '∆', '▽', '∇', '≤', '≥', '⩽', '⩾'])
        .trim_end_matches(is_mark);
    let capture = ["e.p.", "e.p", "ep"].into_iter().find_map(|suffix| word.strip_suffix(suffix));
    let capture = capture.map(|rest| rest.trim_end_matches(is_mark));
    capture.filter(|rest| rest.is_empty() || rest.ends_with(['3', '6'])).unwrap_or(word)
}

/// Any symbol but a piece's. Annotators use dozens, and fonts differ in which they have.
fn is_glyph(letter: char) -> bool {
    let is_piece = ('♔'..='♟').contains(&letter);
    let is_symbol =
        !letter.is_ascii() && !letter.is_alphanumeric() && letter != char::REPLACEMENT_CHARACTER;
    (is_symbol && !is_piece) || letter == 'Δ'
}

/// Reads SAN, long algebraic or UCI notation, without marks such as `+` or `!`. `None` is a null move.
pub(crate) fn parse_move(position: &Chess, text: &str) -> Result<Option<Move>, String> {
    let plain = standard_spelling(text);
    let san = San::from_ascii(plain.as_bytes()).ok().or_else(|| bare_promotion(&plain));
    let uci = || UciMove::from_ascii(plain.to_ascii_lowercase().as_bytes()).ok();
    if san == Some(San::Null) || (san.is_none() && plain == "0000") {
        return Ok(None);
    }
    let error = match san.map(|san| san.to_move(position)) {
        Some(Ok(played)) => return Ok(Some(played)),
        Some(Err(error)) => Some(error),
        None => None,
    };
    if error == Some(SanError::AmbiguousSan) {
        return Err(format!("{} is ambiguous in {}", quoted(text), fen(position)));
    }
    let played = (san.and_then(other_capture_mark).and_then(|san| san.to_move(position).ok()))
        .or_else(|| uci()?.to_move(position).ok());
    match played {
        Some(played) => Ok(Some(played)),
        None if is_move(text) => Err(illegal(text, position)),
        None => Err(format!("{} is not a move in English algebraic notation", quoted(text))),
    }
}

/// Whether text has the form of a move, whatever the position.
pub(crate) fn is_move(text: &str) -> bool {
    let plain = standard_spelling(text);
    San::from_ascii(plain.as_bytes()).is_ok() || is_uci(&plain)
}

pub(crate) fn is_uci(text: &str) -> bool {
    UciMove::from_ascii(text.to_ascii_lowercase().as_bytes()).is_ok()
}

/// Reads legal UCI moves, one after another. Castling may be `e1g1` or `e1h1`.
pub(crate) fn play_uci_line(start: &Chess, text: &str) -> Result<Vec<Move>, String> {
    let mut position = start.clone();
    let play = |word: &str| {
        let uci = UciMove::from_ascii(word.to_ascii_lowercase().as_bytes())
            .map_err(|_| format!("{} is not a UCI move, such as e2e4", quoted(word)))?;
        let played = uci.to_move(&position).map_err(|_| illegal(word, &position))?;
        position.play_unchecked(played);
        Ok(played)
    };
    text.split_whitespace().map(play).collect()
}

pub(crate) fn illegal(text: &str, position: &Chess) -> String {
    format!("{} is illegal in {}", quoted(text), fen(position))
}

fn standard_spelling(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return match text {
            "OO" => "O-O".into(),
            "OOO" => "O-O-O".into(),
            _ => text.into(),
        };
    }
    match text.replace(['–', '—', '‑'], "-").as_str() {
        "O-O" | "0-0" | "o-o" => "O-O".into(),
        "O-O-O" | "0-0-0" | "o-o-o" => "O-O-O".into(),
        "--" | "@@@@" => "--".into(),
        other => other.chars().filter_map(plain_letter).collect(),
    }
}

/// A promotion written without its `=`, as FIDE does.
fn bare_promotion(text: &str) -> Option<San> {
    let pawn_move = text.strip_suffix(['Q', 'R', 'B', 'N'])?;
    San::from_ascii(format!("{pawn_move}={}", &text[pawn_move.len()..]).as_bytes()).ok()
}

fn plain_letter(letter: char) -> Option<char> {
    match letter {
        '♔' | '♚' => Some('K'),
        '♕' | '♛' => Some('Q'),
        '♖' | '♜' => Some('R'),
        '♗' | '♝' => Some('B'),
        '♘' | '♞' => Some('N'),
        '×' => Some('x'),
        '♙' | '♟' | '-' => None,
        other => Some(other),
    }
}

/// The same move with `x` added or removed. People forget it, and it never tells two moves apart,
/// except that a bare square is a pawn's push.
fn other_capture_mark(mut san: San) -> Option<San> {
    let San::Normal { role, file, capture, .. } = &mut san else { return None };
    *capture = !*capture;
    (*role != Role::Pawn || file.is_some()).then_some(san)
}
