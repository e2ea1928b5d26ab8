//! What a reader gives.

use std::collections::BTreeMap;

use outply_game::Game;
use shakmaty::Outcome;

use crate::{Evaluation, MainLine, Pair, Puzzle};

/// The longest line that can pass for an opening.
const LONGEST_OPENING: usize = 40;

/// One usable record. Every position and move in it is legal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Record {
    /// From PGN.
    Game(GameRecord),
    /// From EPD or a list of FENs.
    Position(Game),
    /// From a puzzle table.
    Puzzle(Puzzle),
    /// From evaluation JSONL.
    Evaluation(Evaluation),
    /// From a table of openings. It has the tags `ECO` and `Opening`.
    Opening(GameRecord),
    /// From JSONL of preference pairs.
    Pair(Pair),
}

impl Record {
    /// The length of its main line: a game's moves, a puzzle's with the opponent's first, or an
    /// evaluation's best line.
    pub fn plies(&self) -> usize {
        match self {
            Self::Game(game) | Self::Opening(game) => game.main_line.plies(),
            Self::Position(_) | Self::Pair(_) => 0,
            Self::Puzzle(puzzle) => 1 + puzzle.solution.len(),
            Self::Evaluation(evaluation) => evaluation.lines.first().map_or(0, |it| it.moves.len()),
        }
    }

    /// The position that it is about: a game's last, or the one to solve or evaluate.
    pub fn into_game(self) -> Game {
        match self {
            Self::Game(game) | Self::Opening(game) => game.main_line.game_at(usize::MAX),
            Self::Position(game) => game,
            Self::Puzzle(puzzle) => puzzle.game,
            Self::Evaluation(evaluation) => evaluation.game,
            Self::Pair(pair) => pair.game,
        }
    }
}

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
