//! Players that are no language model, to measure one against.

use std::path::PathBuf;

use outply_chess::Game;
use outply_evaluator::matches::Players;
use outply_evaluator::{Mover, Player};
use outply_llm_env::{Agent, Answer, Bill, EnvError, Message, Script};
use outply_model::python::Class;
use outply_uci::Pool;

use crate::commands::eval::players::Common;
use crate::failure::bad_usage;

pub enum Baseline<'a> {
    Script(Script<'a>),
    /// With the hash of its weights, if it is a checkpoint.
    Player(Box<Player>, Option<String>),
}

struct MoverAgent(Mover);

impl Agent for MoverAgent {
    fn answer(
        &mut self,
        game: &Game,
        _: &[Message],
        seed: u64,
        _: &Bill,
    ) -> Result<Answer, EnvError> {
        self.0.choose(game, seed).map(Into::into).map_err(EnvError::NoReply)
    }
}

impl<'a> Baseline<'a> {
    pub fn new(
        name: &str,
        class: Option<Class>,
        stockfish: Option<PathBuf>,
        engines: &'a Pool,
    ) -> anyhow::Result<Self> {
        Ok(match name.strip_prefix("script:") {
            Some("repeater") => Self::Script(Script::Repeater(engines)),
            Some("quitter") => Self::Script(Script::Quitter(engines)),
            Some(_) => {
                return Err(bad_usage(format!(
                    "{name} is no script; write script:repeater or script:quitter"
                )));
            }
            None => {
                let players = Players {
                    stockfish,
                    classes: Vec::from_iter(class),
                    ..Common::default().players()?
                };
                let (player, checkpoint) = players.player_and_checkpoint(name, None, &[])?;
                Self::Player(player.into(), checkpoint.map(|found| found.sha256))
            }
        })
    }

    /// Each episode at once would be another engine process.
    pub fn most_at_once(&self) -> usize {
        match self {
            Self::Player(player, _) if player.is_engine() => outply_launch::cores(),
            _ => usize::MAX,
        }
    }

    pub fn new_agent(&self) -> Result<Box<dyn Agent + 'a>, EnvError> {
        outply_model::use_threads(1);
        Ok(match self {
            Self::Script(script) => Box::new(*script),
            Self::Player(player, _) => Box::new(MoverAgent(player.mover()?)),
        })
    }
}
