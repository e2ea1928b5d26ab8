//! The flags that the environment's commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use outply_llm_env::{Rubric, Settings, Show};
use outply_uci::{Pool, find_stockfish};
use serde::de::DeserializeOwned;

use crate::machine;

#[derive(clap::Args)]
pub struct Rules {
    /// The episode ends after this many legal moves of the player
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_agent_moves)]
    max_agent_moves: u32,
    /// Stockfish's depth as the opponent
    #[arg(long, value_name = "D", default_value_t = Settings::default().opponent_depth)]
    opponent_depth: u32,
    /// The chance that the opponent plays a random move instead
    #[arg(long, value_name = "P", default_value_t = Settings::default().opponent_random_move_prob)]
    opponent_random_move_prob: f64,
    /// Stockfish's depth as the grader
    #[arg(long, value_name = "D", default_value_t = Settings::default().grader_depth)]
    grader_depth: u32,
    /// How an episode is scored
    #[arg(long, default_value = "guarded", value_parser = named::<Rubric>(&["guarded", "classic"]))]
    rubric: Rubric,
    /// What each prompt shows
    #[arg(long, value_delimiter = ',', default_value = "fen,board,legal-moves", value_parser = named::<Show>(&["fen", "board", "legal-moves"]))]
    show: Vec<Show>,
}

fn named<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

impl Rules {
    pub fn settings(self) -> anyhow::Result<Settings> {
        let settings = Settings {
            max_agent_moves: self.max_agent_moves,
            opponent_depth: self.opponent_depth,
            opponent_random_move_prob: self.opponent_random_move_prob,
            grader_depth: self.grader_depth,
            rubric: self.rubric,
            show: self.show,
        };
        Ok(settings.checked()?)
    }
}

#[derive(clap::Args)]
pub struct Engines {
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    pub engine: Option<PathBuf>,
    /// Stockfish processes, of 135 MB each [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    engines: Option<usize>,
}

impl Engines {
    pub fn start(&self) -> anyhow::Result<Pool> {
        let count = self.engines.unwrap_or(outply_launch::cores().min(8));
        Ok(Pool::start_for_analysis(&find_stockfish(self.engine.as_deref())?, count)?)
    }
}
