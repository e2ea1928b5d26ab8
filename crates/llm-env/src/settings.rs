//! What decides an episode, besides its task and the replies.

use serde::{Deserialize, Serialize};

use crate::{EnvError, Rubric};

/// Something that each prompt shows of the position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Show {
    /// Its FEN.
    Fen,
    /// A diagram.
    Board,
    /// The legal moves in SAN, in alphabetical order.
    LegalMoves,
}

/// The rules of an episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The episode ends after this many legal moves of the player.
    pub max_agent_moves: u32,
    /// Stockfish's depth as the opponent.
    pub opponent_depth: u32,
    /// The chance that the opponent plays a random move instead.
    pub opponent_random_move_prob: f64,
    /// Stockfish's depth as the grader.
    pub grader_depth: u32,
    /// How the episode is scored.
    pub rubric: Rubric,
    /// What the prompts show.
    pub show: Vec<Show>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_agent_moves: 20,
            opponent_depth: 1,
            opponent_random_move_prob: 0.1,
            grader_depth: 10,
            rubric: Rubric::Guarded,
            show: vec![Show::Fen, Show::Board, Show::LegalMoves],
        }
    }
}

impl Settings {
    /// Checks each value, and puts `show` in order so that equal settings compare equal.
    pub fn checked(mut self) -> Result<Self, EnvError> {
        for (name, value, least, most) in [
            ("max_agent_moves", self.max_agent_moves.into(), 1.0, 500.0),
            ("opponent_depth", self.opponent_depth.into(), 1.0, 30.0),
            ("opponent_random_move_prob", self.opponent_random_move_prob, 0.0, 1.0),
            ("grader_depth", self.grader_depth.into(), 1.0, 30.0),
        ] {
            if !(least..=most).contains(&value) {
                return Err(EnvError::Invalid(format!(
                    "{name} is {value}; it must be from {least} to {most}"
                )));
            }
        }
        self.show.sort_unstable();
        self.show.dedup();
        if self.show.is_empty() {
            return Err(EnvError::Invalid("show is empty; name fen, board or legal-moves".into()));
        }
        Ok(self)
    }
}
