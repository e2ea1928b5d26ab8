//! EPD records and FENs, one on each line.

use crate::Game;
use crate::formats::Record;
use crate::formats::error::quoted;
use crate::formats::json_lines::json_line;
use crate::formats::notation::read_fen;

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

/// A JSON object's `fen`.
pub(crate) fn parse_json(text: &str) -> Result<Record, String> {
    #[derive(serde::Deserialize)]
    #[serde(expecting = "an object with `fen`")]
    struct Line {
        fen: String,
    }
    let Line { fen } = json_line(text)?;
    read_fen(&fen).map(Record::Position)
}

/// Where a board follows the last field or operation of another record, with no space between.
pub(crate) fn later_starts(text: &str) -> Vec<usize> {
    let (mut starts, mut is_quoted, mut place) = (Vec::new(), false, 0);
    for (number, word) in text.split(' ').enumerate() {
        if word.starts_with('#') && !is_quoted {
            break;
        }
        is_quoted ^= word.matches('"').count() % 2 == 1;
        if let Some(slash) = word.find('/').filter(|_| number >= 3 && !is_quoted) {
            // The first rank is the ending of the text before the slash that is eight squares wide.
            let mut width = 0;
            let mut rank = word[..slash].char_indices().rev().map(|(at, letter)| {
                width += letter.to_digit(10).unwrap_or(1);
                (at, width)
            });
            let start = rank.find(|&(_, width)| width == 8).map(|(at, _)| at);
            // After a separator, it is the next cell of a table, unless that ends an operation.
            let is_glued = |&at: &usize| match word[..at].chars().next_back() {
                Some(';') => {
                    number > 3
                        && !word
                            .trim_start_matches(|letter: char| letter.is_ascii_digit())
                            .starts_with(';')
                }
                before => {
                    before.is_some_and(|letter| letter.is_ascii_alphanumeric() || letter == '-')
                }
            };
            starts.extend(
                start
                    .filter(is_glued)
                    .filter(|&at| begins_with_board(&word[at..]))
                    .map(|at| place + at),
            );
        }
        place += word.len() + 1;
    }
    starts
}

/// The word after an opcode, outside quoted strings.
fn operand<'a>(text: &'a str, opcode: &str) -> Option<&'a str> {
    let unquoted = text.split('"').step_by(2);
    let words = unquoted.flat_map(|part| part.split([' ', '\t', ';'])).filter(|it| !it.is_empty());
    words.take_while(|word| !word.starts_with('#')).skip_while(|&word| word != opcode).nth(1)
}
