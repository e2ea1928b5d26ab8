//! A game as PGN gives it.

use std::collections::BTreeMap;

use shakmaty::Outcome;

use crate::MainLine;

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
