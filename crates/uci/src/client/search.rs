//! A request to score moves, and its form on the pipe.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use outply_chess::shakmaty::uci::UciMove;
use outply_chess::shakmaty::{CastlingMode, Move, Position};
use outply_chess::{Centipawns, Game, uci};

use crate::EngineError;
use crate::client::info::Score;
use crate::client::position::push_position;

/// Makes Stockfish forget all that earlier searches learnt. It costs as much as several shallow searches.
const CLEAR: &str = "ucinewgame\n";
/// No position has more legal moves, and Stockfish lowers MultiPV to the moves it is given.
pub(crate) const MULTI_PV: usize = 256;

/// Moves of one position, to be scored together.
///
/// A move's score depends on its companions, but not on their order.
#[derive(Clone, Debug)]
pub struct Search {
    /// The position and its history.
    pub game: Game,
    /// Legal moves. A move listed twice is searched once.
    pub moves: Vec<Move>,
    /// The depth from the position before the move, from 1 to [`Self::MAX_DEPTH`].
    pub depth: u32,
}

impl Search {
    /// The deepest search that a pool accepts.
    pub const MAX_DEPTH: u32 = 64;
}

/// What a search may find in the engine from the searches before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hash {
    /// Nothing.
    Cleared,
    /// What they left, unless its scores could then depend on timing.
    Repeatable,
    /// Whatever is there.
    Kept,
}

/// A checked search, and the scores heard for it so far.
pub(crate) struct Query {
    /// Empty if there is no move to score: Stockfish would take that to mean all moves.
    pub commands: String,
    /// Far more time than the search needs.
    pub expected: Duration,
    pub failures: u32,
    moves: Vec<Listed>,
    /// Only the best move of the deepest search keeps its score.
    best_only: bool,
}

struct Listed {
    text: UciMove,
    draws: bool,
    heard: Option<Centipawns>,
}

impl Listed {
    fn new(game: &Game, played: Move) -> Self {
        // A shallow search does not see stalemate, and would score a thrown-away win as a win.
        let after = game.after(played);
        let draws = after.is_insufficient_material() || after.is_stalemate();
        Self { text: played.to_uci(CastlingMode::Standard), draws, heard: None }
    }

    /// What the move is worth if the engine gives it this score.
    fn worth(&self, heard: Centipawns) -> Centipawns {
        if self.draws { Centipawns::DRAW } else { heard }
    }

    fn score(&self) -> Option<Centipawns> {
        self.heard.map(|heard| self.worth(heard))
    }
}

impl Query {
    pub fn new(
        Search { game, moves, depth }: &Search,
        best_only: bool,
        hash: Hash,
    ) -> Result<Self, EngineError> {
        if !(1..=Search::MAX_DEPTH).contains(depth) {
            let reason = format!("the depth must be from 1 to {}, not {depth}", Search::MAX_DEPTH);
            return Err(EngineError::Request(reason));
        }
        if let Some(&illegal) = moves.iter().find(|listed| !game.legal_moves().contains(listed)) {
            let reason = format!("{} is not legal in {}", uci(illegal), game.fen());
            return Err(EngineError::Request(reason));
        }
        let mut commands = String::new();
        if !moves.is_empty() {
            commands.reserve(256);
            // A history matters only once a third occurrence is possible. Stockfish reads it while the
            // search before still runs, and counts its moves as that search's nodes, which can change a
            // score. `ucinewgame` prevents that, since it waits.
            let has_history = hash == Hash::Cleared || game.has_repeated();
            if has_history {
                commands.push_str(if hash == Hash::Kept { "" } else { CLEAR });
                push_position(&mut commands, &game.recent());
            } else {
                let _ = writeln!(commands, "position fen {}", game.fen());
            }
            let _ = write!(commands, "go depth {depth} searchmoves");
            // From version 17, Stockfish's scores depend on the order, and a duplicate gets 0.
            let names: BTreeSet<String> = moves.iter().copied().map(uci).collect();
            names.iter().for_each(|name| commands.extend([" ", name]));
            commands.push('\n');
        }
        // Each ply of depth costs Stockfish about 1.5 times as much as the one before.
        let seconds = 0.002 * 1.6_f64.powf((*depth).into()) * moves.len() as f64;
        Ok(Self {
            commands,
            expected: Duration::from_secs_f64(seconds),
            failures: 0,
            best_only,
            moves: moves.iter().map(|&played| Listed::new(game, played)).collect(),
        })
    }

    /// Has the engine give only as many lines as this search needs, from now on. The search must clear the
    /// hash, since only that waits for the search before it.
    pub fn limit_lines(&mut self) {
        // The engine may put every move that draws before the best one.
        let draws = self.moves.iter().filter(|listed| listed.draws).count();
        let lines = if self.best_only { draws + 1 } else { self.moves.len() }.clamp(1, MULTI_PV);
        if self.clears_hash() {
            self.commands
                .insert_str(CLEAR.len(), &format!("setoption name MultiPV value {lines}\n"));
        }
    }

    /// Whether its scores are the same whatever the engine searched before.
    pub fn clears_hash(&self) -> bool {
        self.commands.starts_with(CLEAR)
    }

    /// The search, for an error message.
    pub fn describe(&self) -> String {
        self.commands.trim_start_matches(CLEAR).lines().collect::<Vec<_>>().join("; ")
    }

    /// Notes a line's score. Deeper lines come later and replace it.
    pub fn hear(&mut self, line: &Score) {
        let first = line.first.and_then(|text| UciMove::from_ascii(text.as_bytes()).ok());
        let is_its = |listed: &Listed| Some(listed.text) == first;
        if self.best_only {
            // Only the engine's order tells the quickest mate, so a later line must score more, as it does
            // if the first one stalemates.
            let its = self.moves.iter().find(|listed| is_its(listed));
            let own = its.map_or(line.value, |listed| listed.worth(line.value));
            if line.rank > 1 && self.moves.iter().find_map(Listed::score) >= Some(own) {
                return;
            }
            self.forget();
        }
        for listed in self.moves.iter_mut().filter(|listed| is_its(listed)) {
            listed.heard = Some(line.value);
        }
    }

    /// Forgets what a failed attempt heard.
    pub fn forget(&mut self) {
        self.moves.iter_mut().for_each(|listed| listed.heard = None);
    }

    /// The score of each move that has one, or else the first move that should have had one.
    pub fn scores(&self) -> Result<Vec<Option<Centipawns>>, UciMove> {
        let is_answered = self.best_only && self.moves.iter().any(|listed| listed.heard.is_some());
        match self.moves.iter().find(|listed| listed.heard.is_none() && !is_answered) {
            Some(missing) => Err(missing.text),
            None => Ok(self.moves.iter().map(Listed::score).collect()),
        }
    }
}
