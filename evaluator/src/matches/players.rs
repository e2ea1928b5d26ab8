//! From a player's name to a player.

use std::path::PathBuf;
use std::time::Duration;

use outply_model::DeviceChoice;
use outply_model::python::Class;
use outply_run::Error;
use outply_run::checkpoints::{Checkpoint, Loader};
use outply_uci::{EngineCommand, Timeouts, find_stockfish};

use crate::{Pace, Player};

/// A short `timeout` is meant for moves, and not for loading a network.
const LEAST_LOADING: Duration = Duration::from_secs(20);

/// What all the players of a command have in common.
pub struct Players {
    /// Reads checkpoints.
    pub loader: Loader,
    /// The user's classes that checkpoints may need.
    pub classes: Vec<Class>,
    /// Where checkpoints run.
    pub device: DeviceChoice,
    /// At which checkpoints draw their moves. At 0 they play their likeliest.
    pub temperature: f32,
    /// The Stockfish to use, if not the one that is found.
    pub stockfish: Option<PathBuf>,
    /// The limit of an engine that has none of its own.
    pub limit: Pace,
    /// An engine has hung when a move takes this much longer than its time.
    pub timeout: Option<Duration>,
}

impl Players {
    /// `name` is a checkpoint, `random`, `stockfish:SETTINGS` or `uci:COMMAND`. `limit` and the UCI `options`
    /// are this player's own.
    pub fn player(
        &self,
        name: &str,
        limit: Option<Pace>,
        options: &[String],
    ) -> Result<Player, Error> {
        Ok(self.player_and_checkpoint(name, limit, options)?.0)
    }

    /// The same, with its checkpoint if it is one.
    pub fn player_and_checkpoint(
        &self,
        name: &str,
        limit: Option<Pace>,
        options: &[String],
    ) -> Result<(Player, Option<Checkpoint>), Error> {
        let (kind, rest) = name.split_once(':').unwrap_or((name, ""));
        let (mut command, own_limit) = match kind.to_ascii_lowercase().as_str() {
            "uci" => (EngineCommand::parse(rest)?, None),
            "stockfish" => self.stockfish(name, rest)?,
            _ if limit.is_some() || !options.is_empty() => {
                return Err(Error::Input(format!(
                    "{name} is no engine, so it takes no limit and no option"
                )));
            }
            "random" if rest.is_empty() => return Ok((Player::random(), None)),
            _ => {
                let checkpoint = self.loader.load(name)?;
                let player = Player::sampling(
                    name,
                    checkpoint.policy(self.device, &self.classes)?,
                    self.temperature,
                );
                return Ok((player, Some(checkpoint)));
            }
        };
        for option in options {
            let (key, value) = option.split_once('=').ok_or_else(|| {
                Error::Input(format!("write the option {option:?} as NAME=VALUE"))
            })?;
            command = command.with_option(key.trim(), value.trim());
        }
        if let Some(timeout) = self.timeout {
            command = command.with_timeouts(Timeouts {
                grace: timeout,
                untimed: timeout,
                handshake: timeout.max(LEAST_LOADING),
            });
        }
        Ok((Player::engine(name, command, limit.or(own_limit).unwrap_or(self.limit)), None))
    }

    /// `settings` has any of a limit, `elo=N` and UCI options, with commas between.
    fn stockfish(
        &self,
        name: &str,
        settings: &str,
    ) -> Result<(EngineCommand, Option<Pace>), Error> {
        let mut command = EngineCommand::program(find_stockfish(self.stockfish.as_deref())?);
        let mut limit = None;
        for setting in settings.split_terminator(',').map(str::trim) {
            let (key, value) = setting.split_once('=').unwrap_or(("depth", ""));
            match (key.trim().to_ascii_lowercase().as_str(), value.trim()) {
                ("elo", elo) => {
                    command =
                        command.with_option("UCI_LimitStrength", true).with_option("UCI_Elo", elo)
                }
                ("depth" | "nodes" | "movetime" | "tc", _) => {
                    let refuse =
                        |why| Error::Input(format!("{name}: {why}, or elo=N, or OPTION=VALUE"));
                    limit = Some(setting.parse().map_err(refuse)?);
                }
                (_, value) => command = command.with_option(key.trim(), value),
            }
        }
        Ok((command, limit))
    }
}
