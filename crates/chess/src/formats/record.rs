//! What a reader gives.

use crate::Game;
use crate::formats::{Evaluation, GameRecord, PreferencePair, Puzzle};

/// One usable record. Every position and move in it is legal.
#[derive(Clone, Debug)]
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
    Pair(PreferencePair),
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
