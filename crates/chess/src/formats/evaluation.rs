//! Lichess evaluations, one JSON object on each line.

use serde::Deserialize;
use shakmaty::Move;

use crate::formats::json_lines::json_line;
use crate::formats::notation::{play_uci_line, read_fen};
use crate::{Centipawns, Game};

/// A position with the deepest of its record's searches.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The position.
    pub game: Game,
    /// The search's depth.
    pub depth: u32,
    /// Its lines in the file's order, which is best first. There is at least one.
    pub lines: Vec<ScoredLine>,
    /// The lines of the deepest search that has several, if any has.
    pub rivals: Vec<ScoredLine>,
}

/// One line of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScoredLine {
    /// The score for the side to move. The file gives it for White.
    pub score: Centipawns,
    /// At least one legal move.
    pub moves: Vec<Move>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `fen` and `evals`")]
struct Raw {
    fen: String,
    evals: Vec<RawSearch>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `depth` and `pvs`")]
struct RawSearch {
    depth: u32,
    pvs: Vec<RawLine>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `line` and either `cp` or `mate`")]
struct RawLine {
    cp: Option<i64>,
    mate: Option<i64>,
    line: String,
}

pub(crate) fn parse(text: &str) -> Result<Evaluation, String> {
    let raw: Raw = json_line(text)?;
    let game = read_fen(&raw.fen)?;
    let read = |search: &RawSearch| {
        let lines = search.pvs.iter().map(|line| scored(&game, line));
        Ok((search.depth, lines.collect::<Result<Vec<_>, String>>()?))
    };
    let mut searches = raw.evals.iter().map(read).collect::<Result<Vec<_>, String>>()?;
    searches.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
    let deepest = |least| searches.iter().find(|(_, lines)| lines.len() >= least).cloned();
    let (depth, lines) = deepest(1).ok_or("`evals` holds no line")?;
    let (_, rivals) = deepest(2).unwrap_or_default();
    Ok(Evaluation { game, depth, lines, rivals })
}

fn scored(game: &Game, raw: &RawLine) -> Result<ScoredLine, String> {
    let for_white = match (raw.cp, raw.mate) {
        (Some(cp), None) => Centipawns::saturating(cp),
        (None, Some(1..)) => Centipawns::MATE,
        (None, Some(..=-1)) => Centipawns::MATED,
        _ => return Err("a line needs either `cp` or a `mate` other than 0".into()),
    };
    let moves = play_uci_line(game.position(), &raw.line)?;
    if moves.is_empty() {
        return Err("a line has no moves".into());
    }
    Ok(ScoredLine { score: game.turn().fold_wb(for_white, -for_white), moves })
}
