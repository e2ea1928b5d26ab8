//! EPD records and FENs, one on each line.

use outply_game::Game;

use crate::Record;
use crate::error::quoted;

/// What may follow the fields of a FEN: operations, a comment, or the next cell of a table.
const STOPS: [char; 5] = [';', '#', ',', '|', '"'];

/// Whether text begins with eight ranks, valid or not.
pub(crate) fn begins_with_board(text: &str) -> bool {
    let first = text.trim_start_matches('"').split_whitespace().next().unwrap_or("");
    let in_board = |letter: char| "/12345678pnbrqkPNBRQK[]~".contains(letter);
    first.chars().all(in_board) && first.matches('/').count() >= 7
}

pub(crate) fn parse(text: &str) -> Result<Record, String> {
    let head = text.trim_start_matches('"').split(STOPS).next().unwrap_or("");
    let mut words = head.split_whitespace();
    let mut fields: Vec<&str> = words.by_ref().take(4).collect();
    if fields.len() < 4 || !fields[0].contains('/') {
        return Err(format!(
            "{} is not a position; it takes a board, the side to move, castling rights and an en \
             passant square",
            quoted(text)
        ));
    }
    // An operation begins with a letter. Anything else is a clock, or a variant's count of checks.
    let is_counter =
        |word: &&str| word.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c));
    let counters = words.take_while(is_counter).enumerate();
    let counts_checks = |word: &str| word.rfind('+').is_some_and(|at| at > 0);
    fields.extend(counters.take_while(|&(at, word)| at < 2 || counts_checks(word)).map(|it| it.1));
    if fields.len() == 4 {
        fields.extend([operand(text, "hmvc").unwrap_or("0"), operand(text, "fmvn").unwrap_or("1")]);
    }
    Game::from_fen(&fields.join(" ")).map(Record::Position).map_err(|error| error.to_string())
}

/// The word after an opcode, outside quoted strings.
fn operand<'a>(text: &'a str, opcode: &str) -> Option<&'a str> {
    let unquoted = text.split('"').step_by(2);
    let words = unquoted.flat_map(|part| part.split([' ', '\t', ';'])).filter(|it| !it.is_empty());
    words.take_while(|word| !word.starts_with('#')).skip_while(|&word| word != opcode).nth(1)
}
