//! A game as PGN gives it.

use std::collections::BTreeMap;

use shakmaty::Outcome;

use crate::formats::MainLine;

/// The longest line that can pass for an opening.
const LONGEST_OPENING: usize = 40;

/// A game's tags and main line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameRecord {
    /// Its start position and moves.
    pub main_line: MainLine,
    /// The `Result` tag, or else the marker that ends the moves. It is not checked against the board.
    pub result: Outcome,
    pub(crate) tags: BTreeMap<String, String>,
}

impl GameRecord {
    /// A tag's value. Letter case does not matter: `Eco` is `ECO`.
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.get(&name_key(name)).map(String::as_str)
    }

    /// The rating in a tag such as `WhiteElo`, if it holds one.
    pub fn rating(&self, name: &str) -> Option<u32> {
        rating(self.tag(name)?).filter(|&rating| rating > 0)
    }

    /// Books are PGN too. Their lines are short, and have a draw or `*` in place of a result.
    pub(crate) fn is_opening_line(&self) -> bool {
        self.result.winner().is_none() && self.main_line.plies() <= LONGEST_OPENING
    }
}

/// A name without its letter case, spaces and punctuation.
pub(crate) fn name_key(name: &str) -> String {
    name.chars()
        .filter(|letter| letter.is_alphanumeric())
        .map(|it| it.to_ascii_lowercase())
        .collect()
}

/// A rating as spreadsheets format it: `1043`, `1,043`, `1 043`, `1043.00` or `1.043,0`. No rating is about 1,
/// so a mark after the first digit that has three more behind it parts the thousands.
pub(crate) fn rating(text: &str) -> Option<u32> {
    let parts: Vec<&str> =
        text.trim().split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let (whole, decimals) = match parts[..] {
        [thousands, units, ref rest @ ..] if thousands.len() == 1 && units.len() == 3 => {
            ([thousands, units].concat(), rest)
        }
        _ => (parts[0].into(), &parts[1..]),
    };
    let number = format!("{whole}.{}", decimals.concat());
    let is_plain =
        decimals.len() < 2 && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    number
        .parse::<f64>()
        .ok()
        .filter(|&rating| is_plain && rating < 10_000.0)
        .map(|rating| rating.round() as u32)
}
