//! What one word of movetext means.

use shakmaty::{Color, KnownOutcome, Outcome};

use crate::formats::notation::without_marks;

pub(super) enum Word<'a> {
    /// A move number or a mark: nothing to play.
    Filler,
    Result(Outcome),
    /// Anything else has to be a move.
    Move(&'a str),
}

pub(super) fn classify(word: &str) -> Word<'_> {
    if let Some(result) = result(word) {
        return Word::Result(result);
    }
    let word = without_number(word);
    if is_null_move(word) {
        return Word::Move("--");
    }
    let word = without_marks(word);
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    match word {
        "0000" => Word::Move(word),
        // A novelty, an editor's remark and a diagram.
        "N" | "TN" | "RR" | "D" => Word::Filler,
        _ if is_number(word.strip_prefix('$').unwrap_or(word)) => Word::Filler,
        _ => Word::Move(word),
    }
}

/// A null move is made of marks itself, and may have more after it. A row of dashes and an arrow are none.
fn is_null_move(word: &str) -> bool {
    let dashes = ["---", "--", "––", "——", "−−"].iter().find_map(|null| word.strip_prefix(null));
    let rest = dashes
        .filter(|rest| !rest.starts_with(['-', '–', '—', '−', '>']))
        .or(word.strip_prefix("<>"));
    rest.is_some_and(|rest| without_marks(rest).is_empty())
        || word.trim_end_matches(['!', '?', '+']) == "—"
}

pub(super) fn result(word: &str) -> Option<Outcome> {
    if !word.starts_with(['0', '1', '½', '*', '+', '-']) || word.ends_with('.') {
        return None;
    }
    let plain = word.replace(['–', '—', '−', '‑', ':'], "-").replace('½', "1/2");
    let winner = match plain.replace("0.5", "1/2").replace("0,5", "1/2").as_str() {
        "1-0" => Some(Color::White),
        "0-1" => Some(Color::Black),
        "1/2-1/2" | "1/2" => None,
        // A forfeit. Without the colon these would be glyphs.
        _ if word == "+:-" => Some(Color::White),
        _ if word == "-:+" => Some(Color::Black),
        // PGN has no value for a game in which the points do not add up to one.
        "*" | "1/2-0" | "0-1/2" => return Some(Outcome::Unknown),
        _ if ["0:0", "-:-"].contains(&word) => return Some(Outcome::Unknown),
        _ => return None,
    };
    Some(Outcome::Known(KnownOutcome::from_winner(winner)))
}

/// Whether it is `0-0`, which is castling or a double forfeit.
pub(super) fn is_nil_nil(word: &str) -> bool {
    ["0-0", "0–0", "0—0"].contains(&word)
}

/// Takes `12.` or `12...` off the front of a word.
fn without_number(word: &str) -> &str {
    let after_digits = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let after_dots = after_digits.trim_start_matches(['.', '…']);
    if after_dots.len() < after_digits.len() { after_dots } else { word }
}
