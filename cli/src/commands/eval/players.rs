//! From a PLAYER argument to a player.

use std::path::PathBuf;
use std::time::Duration;

use outply_engine::{EngineCommand, Timeouts, find_stockfish};
use outply_evaluator::{Pace, Player};
use outply_model::DeviceChoice;

use crate::access::ClientArgs;
use crate::failure::{Blame, bad_usage};
use crate::{checkpoint, machine};

pub const HELP: &str = "A checkpoint, random, stockfish:depth=N, stockfish:elo=N or uci:COMMAND";

/// The most games of one match, which keeps its openings in memory.
const MAX_GAMES: usize = 2_000_000;

/// The flags of every command that has players.
#[derive(clap::Args)]
pub struct Common {
    /// The limit of an engine that has none of its own: depth=N, nodes=N, movetime=MS or tc=SECONDS+INCREMENT
    #[arg(long, default_value_t)]
    pub limit: Pace,
    /// Draw a checkpoint's moves at this temperature; 0 plays its likeliest move
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = temperature)]
    temperature: f32,
    /// An engine has hung when a move takes this much longer than its time [default: 5; 60 with no time limit]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// How many threads play [default: one for each core]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    concurrency: Option<usize>,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    pub engine: Option<PathBuf>,
    /// Where checkpoints run: auto, cpu, cuda or cuda:N
    #[arg(long, default_value_t)]
    device: DeviceChoice,
    #[command(flatten)]
    client: ClientArgs,
}

fn temperature(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|&value| value == 0.0 || (0.01..=100.0).contains(&value))
        .ok_or("write 0, or a number from 0.01 to 100")
}

/// Parses a number of games.
pub fn even_games(text: &str) -> Result<usize, String> {
    let games = text.parse().ok().filter(|games| (2..=MAX_GAMES).contains(games) && games % 2 == 0);
    games.ok_or_else(|| {
        format!("it must be even, for each colour to play each opening, and from 2 to {MAX_GAMES}")
    })
}

impl Common {
    /// For a command that has none of these flags but `--engine`.
    pub fn with_engine(engine: Option<PathBuf>) -> Self {
        let (limit, device, client) =
            (Pace::default(), DeviceChoice::Auto, ClientArgs::from_environment());
        Self { limit, temperature: 0.0, timeout: None, concurrency: None, engine, device, client }
    }

    pub fn threads(&self) -> usize {
        self.concurrency.unwrap_or_else(machine::cores)
    }

    /// `limit` and `options` are this player's own flags.
    pub fn player(
        &self,
        name: &str,
        limit: Option<Pace>,
        options: &[String],
    ) -> anyhow::Result<Player> {
        let (kind, rest) = name.split_once(':').unwrap_or((name, ""));
        let (mut command, own_limit) = match kind.to_ascii_lowercase().as_str() {
            "uci" => (EngineCommand::parse(rest).map_err(Blame::blame)?, None),
            "stockfish" => self.stockfish(name, rest)?,
            _ if limit.is_some() || !options.is_empty() => {
                return Err(bad_usage(format!(
                    "{name} is no engine, so it takes no limit and no option"
                )));
            }
            "random" if rest.is_empty() => return Ok(Player::random()),
            _ => return self.checkpoint(name),
        };
        for option in options {
            let (key, value) = option
                .split_once('=')
                .ok_or_else(|| bad_usage(format!("write the option {option:?} as NAME=VALUE")))?;
            command = command.with_option(key.trim(), value.trim());
        }
        if let Some(timeout) = self.timeout.map(|seconds| Duration::from_secs(seconds.into())) {
            command = command.with_timeouts(Timeouts {
                grace: timeout,
                untimed: timeout,
                ..Timeouts::default()
            });
        }
        Ok(Player::engine(name, command, limit.or(own_limit).unwrap_or(self.limit)))
    }

    /// `settings` is a limit, `elo=N`, or both with a comma between.
    fn stockfish(
        &self,
        name: &str,
        settings: &str,
    ) -> anyhow::Result<(EngineCommand, Option<Pace>)> {
        let mut command =
            EngineCommand::program(find_stockfish(self.engine.as_deref()).map_err(Blame::blame)?);
        let mut limit = None;
        for setting in settings.to_ascii_lowercase().split_terminator(',') {
            match setting.strip_prefix("elo=") {
                Some(elo) => {
                    command =
                        command.with_option("UCI_LimitStrength", true).with_option("UCI_Elo", elo)
                }
                None => {
                    limit = Some(
                        setting
                            .parse()
                            .map_err(|why| bad_usage(format!("{name}: {why}, or elo=N")))?,
                    )
                }
            }
        }
        Ok((command, limit))
    }

    fn checkpoint(&self, name: &str) -> anyhow::Result<Player> {
        let policy = checkpoint::load_with(name, &self.client)?.policy(name, self.device)?;
        Ok(Player::sampling(name, policy, self.temperature))
    }
}
