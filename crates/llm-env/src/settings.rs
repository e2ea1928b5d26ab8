//! What decides an episode, besides its task and the replies.

use serde::{Deserialize, Serialize};

use crate::EnvError;
use crate::rubric::Rubric;

/// Something that each prompt shows of the position: its FEN, a diagram, or the legal moves in SAN and in
/// alphabetical order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Show {
    Fen,
    Board,
    LegalMoves,
}

/// The rules of an episode. Each is a flag, a key of `/reset`'s `settings`, and a field of every trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The episode ends after this many legal moves of the player.
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_agent_moves)]
    pub(crate) max_agent_moves: u32,
    /// Stockfish's depth as the opponent.
    #[arg(long, value_name = "D", default_value_t = Settings::default().opponent_depth)]
    pub(crate) opponent_depth: u32,
    /// The chance that the opponent plays a random move instead.
    #[arg(long, value_name = "P", default_value_t = Settings::default().opponent_random_move_prob)]
    pub(crate) opponent_random_move_prob: f64,
    /// Stockfish's depth as the grader.
    #[arg(long, value_name = "D", default_value_t = Settings::default().grader_depth)]
    pub(crate) grader_depth: u32,
    /// How an episode is scored.
    #[arg(long, default_value = "guarded")]
    pub(crate) rubric: Rubric,
    /// What each prompt shows.
    #[arg(long, value_delimiter = ',', default_value = "fen,board,legal-moves")]
    pub(crate) show: Vec<Show>,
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
