//! A position with scored moves.

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game, uci};
use serde::Serialize;

/// Which moves a row has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RowKind {
    /// Every legal move.
    Position,
    /// Moves that a policy drew, which may repeat or be illegal.
    Group,
    /// The best move, or the best few. The others are known only to be no better.
    Best,
}

impl RowKind {
    /// Each kind, and what files call it.
    pub const NAMES: [(Self, &'static str); 3] =
        [(Self::Position, "position"), (Self::Group, "group"), (Self::Best, "best")];
}

/// A position with scored moves.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ScoredRow {
    /// Which moves it has.
    #[serde(skip)]
    pub kind: RowKind,
    /// The position.
    pub fen: String,
    /// The game's first position, or a later one if no capture or pawn move has been made since.
    pub history_fen: String,
    /// The moves from there to `fen`, which decide repetitions. All moves are in UCI notation.
    pub history: Vec<String>,
    /// The moves that were scored.
    pub moves: Vec<String>,
    /// Their scores for the mover, in centipawns. An illegal move has none, nor has one that was not searched.
    pub scores: Vec<Option<i32>>,
    /// In a group, the chance that the policy gave each.
    pub probabilities: Vec<f32>,
}

/// What a row teaches.
pub struct Label {
    /// The position, with its history.
    pub game: Game,
    /// Distinct legal moves.
    pub scored: Vec<(Move, Centipawns)>,
}

impl ScoredRow {
    /// A row of `moves`, each in UCI notation and with its score.
    pub fn new(
        kind: RowKind,
        game: &Game,
        moves: impl IntoIterator<Item = (String, Option<Centipawns>)>,
    ) -> Self {
        let (moves, scores) =
            moves.into_iter().map(|(text, cp)| (text, cp.map(Centipawns::get))).unzip();
        let (history_fen, history) =
            (game.start_fen(), game.moves().iter().copied().map(uci).collect());
        Self {
            kind,
            fen: game.fen(),
            history_fen,
            history,
            moves,
            scores,
            probabilities: Vec::new(),
        }
    }

    /// Checks the row against the rules. The error is a reason to count it under.
    pub fn label(&self) -> Result<Label, &'static str> {
        let start = if self.history.is_empty() { &self.fen } else { &self.history_fen };
        let mut game = Game::from_fen(start).map_err(|_| "bad position")?;
        self.history.iter().try_for_each(|text| game.play_uci(text)).map_err(|_| "bad history")?;
        let board = |fen: &str| fen.split(' ').next().map(String::from);
        if !self.history.is_empty() && board(&game.fen()) != board(&self.fen) {
            return Err("bad history");
        } else if self.moves.len() != self.scores.len() {
            return Err("moves and scores differ in number");
        }
        let mut scored: Vec<(Move, Centipawns)> = Vec::new();
        for (text, cp) in
            self.moves.iter().zip(&self.scores).filter_map(|(text, &cp)| Some((text, cp?)))
        {
            let played = game.parse_uci(text).map_err(|_| "bad move")?;
            if scored.iter().all(|&(other, _)| other != played) {
                scored.push((played, Centipawns::saturating(cp.into())));
            }
        }
        let choices = if self.kind == RowKind::Best && !scored.is_empty() {
            game.legal_moves().len()
        } else {
            scored.len()
        };
        if choices < 2 { Err("no two moves to choose between") } else { Ok(Label { game, scored }) }
    }
}
