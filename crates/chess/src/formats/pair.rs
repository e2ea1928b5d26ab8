//! Preference pairs, one JSON object on each line. docs/formats.md describes the format.

use serde::{Deserialize, Serialize};
use serde_json::Number;
use shakmaty::Move;

use crate::formats::error::quoted;
use crate::formats::json_lines::json_line;
use crate::formats::notation::read_move;
use crate::formats::{Problem, with_history};
use crate::{Centipawns, Game, uci};

const FORMAT: u32 = 1;

/// Why a line is no pair. A problem's text begins with one of these.
const REASONS: [&str; 6] = [FORMAT_NEWER, FEN, HISTORY, MOVE, SAME, SCORES];
const FORMAT_NEWER: &str = "newer format";
const FEN: &str = "bad position";
const HISTORY: &str = "bad history";
const MOVE: &str = "bad move";
const SAME: &str = "same move";
const SCORES: &str = "bad scores";

/// Two different legal moves of one position, of which the first is preferred.
#[derive(Clone, Debug)]
pub struct PreferencePair {
    /// The position, with the moves that led to it.
    pub game: Game,
    /// The better move.
    pub chosen: Move,
    /// The worse move.
    pub rejected: Move,
    /// Their scores for the mover, where those are known.
    pub scores: Option<(Centipawns, Centipawns)>,
}

impl PreferencePair {
    /// The best and the worst of some scored moves, if they are `min_gap` centipawns apart or more.
    /// The error is a reason to count it under.
    pub fn of_extremes(
        game: &Game,
        scored: &[(Move, Centipawns)],
        min_gap: u32,
    ) -> Result<Self, &'static str> {
        let best = scored.iter().min_by_key(|(_, cp)| -*cp);
        let worst = scored.iter().max_by_key(|(_, cp)| -*cp);
        let (&(chosen, high), &(rejected, low)) =
            best.zip(worst).filter(|(best, worst)| best.0 != worst.0).ok_or("one move")?;
        if high.get().abs_diff(low.get()) < min_gap.max(1) {
            return Err("gap too small");
        }
        Ok(Self { game: game.clone(), chosen, rejected, scores: Some((high, low)) })
    }

    /// The best move over the other legal move that `draw` picks by its number. Their scores are not known.
    pub fn over_another(game: &Game, chosen: Move, draw: u64) -> Result<Self, &'static str> {
        let others: Vec<Move> =
            game.legal_moves().iter().copied().filter(|&other| other != chosen).collect();
        let rejected = others[draw.checked_rem(others.len() as u64).ok_or("one move")? as usize];
        Ok(Self { game: game.clone(), chosen, rejected, scores: None })
    }

    /// How many centipawns the chosen move is better by.
    pub fn gap(&self) -> Option<i32> {
        self.scores.map(|(chosen, rejected)| chosen.get() - rejected.get())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with `fen`, `chosen` and `rejected`")]
struct Line {
    format: Option<Number>,
    fen: String,
    chosen: String,
    rejected: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    chosen_cp: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected_cp: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<History>,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with `fen` and `moves`")]
struct History {
    fen: String,
    moves: String,
}

impl Serialize for PreferencePair {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let moves: Vec<String> = self.game.moves().iter().copied().map(uci).collect();
        let history = || History { fen: self.game.start_fen(), moves: moves.join(" ") };
        let line = Line {
            format: Some(FORMAT.into()),
            fen: self.game.fen(),
            chosen: uci(self.chosen),
            rejected: uci(self.rejected),
            chosen_cp: self.scores.map(|(cp, _)| cp.get().into()),
            rejected_cp: self.scores.map(|(_, cp)| cp.get().into()),
            history: (!moves.is_empty()).then(history),
        };
        line.serialize(serializer)
    }
}

pub(crate) fn parse(text: &str) -> Result<PreferencePair, String> {
    let line: Line = json_line(text)?;
    if let Some(format) = line.format.filter(|format| format.as_f64() > Some(FORMAT.into())) {
        return Err(format!("{FORMAT_NEWER}: it is {format}; upgrade outply"));
    }
    let mut game = Game::from_fen(&line.fen)
        .map_err(|error| format!("{FEN}: {}: {error}", quoted(&line.fen)))?;
    if let Some(History { fen, moves }) = &line.history {
        game = with_history(fen, moves, &game).map_err(|cause| format!("{HISTORY}: {cause}"))?;
    }
    let read = |text| read_move(game.position(), text).map_err(|cause| format!("{MOVE}: {cause}"));
    let (chosen, rejected) = (read(&line.chosen)?, read(&line.rejected)?);
    if chosen == rejected {
        return Err(format!("{SAME}: {} is both chosen and rejected", uci(chosen)));
    }
    let score = |cp: Number| Centipawns::saturating(cp.as_f64().unwrap_or_default().round() as i64);
    let scores = line.chosen_cp.map(score).zip(line.rejected_cp.map(score));
    if scores.is_some_and(|(chosen, rejected)| chosen < rejected) {
        return Err(format!("{SCORES}: the rejected move scores higher; give both for the mover"));
    }
    Ok(PreferencePair { game, chosen, rejected, scores })
}

pub(crate) fn reason_of(problem: &Problem) -> &'static str {
    REASONS.into_iter().find(|reason| problem.reason.starts_with(reason)).unwrap_or("unreadable")
}
