//! What one word of movetext means.

use shakmaty::{Color, KnownOutcome, Outcome};

/// Marks that judge a move or a position, alone or at the end of a move. Some exports escape the `$` of a
/// glyph, which leaves a backslash.
const MARKS: &str = "\\+#!?=-/±∓⩲⩱∞□†‡–−";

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
    if matches!(word.trim_end_matches(['!', '?']), "--" | "—") {
        return Word::Move("--");
    }
    let is_mark = |letter: char| !letter.is_ascii_alphanumeric() && MARKS.contains(letter);
    let word = word.trim_end_matches(is_mark);
    let word = word.strip_suffix("e.p.").unwrap_or(word).trim_end_matches(is_mark);
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    match word {
        "0000" => Word::Move(word),
        // `N` is a novelty and `D` a diagram.
        "N" | "D" | "ep" => Word::Filler,
        _ if is_number(word.strip_prefix('$').unwrap_or(word)) => Word::Filler,
        _ => Word::Move(word),
    }
}

pub(super) fn result(word: &str) -> Option<Outcome> {
    if !word.starts_with(['0', '1', '½', '*']) || word.contains('.') {
        return None;
    }
    let winner = match word.replace(['–', '—'], "-").as_str() {
        "1-0" => Some(Color::White),
        "0-1" => Some(Color::Black),
        "1/2-1/2" | "½-½" | "1/2" => None,
        "*" => return Some(Outcome::Unknown),
        _ => return None,
    };
    Some(Outcome::Known(KnownOutcome::from_winner(winner)))
}

/// Takes `12.` or `12...` off the front of a word.
fn without_number(word: &str) -> &str {
    let after_digits = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let after_dots = after_digits.trim_start_matches(['.', '…']);
    if after_dots.len() < after_digits.len() { after_dots } else { word }
}
