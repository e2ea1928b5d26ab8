//! The flags of every command that has players.

use std::path::PathBuf;
use std::time::Duration;

use outply_evaluator::Pace;
use outply_evaluator::matches::Players;
use outply_model::DeviceChoice;
use outply_run::Error;

use crate::access::ClientArgs;
use crate::classes::ClassArgs;
use crate::machine;

pub const HELP: &str = "A checkpoint, random, stockfish:depth=N, stockfish:elo=N or uci:COMMAND";

/// The most games of one match, which keeps its openings in memory.
const MAX_GAMES: usize = 2_000_000;

#[derive(clap::Args, Default)]
pub struct Common {
    /// The limit of an engine that has none of its own: depth=N, nodes=N, movetime=MS or tc=SECONDS+INCREMENT
    #[arg(long, default_value_t)]
    pub limit: Pace,
    /// Draw a checkpoint's moves at this temperature; 0 plays its likeliest move
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = temperature)]
    pub temperature: f32,
    /// An engine has hung when a move takes this much longer than its time, or loading takes this long and over 20 s [default: 5; 60 with no time limit, and for loading]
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
    pub classes: ClassArgs,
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
    pub fn threads(&self) -> usize {
        self.concurrency.unwrap_or_else(outply_launch::cores)
    }

    pub fn players(&self) -> Result<Players, Error> {
        Ok(Players {
            loader: self.client.loader(),
            classes: self.classes.find()?,
            device: self.device,
            temperature: self.temperature,
            stockfish: self.engine.clone(),
            limit: self.limit,
            timeout: self.timeout.map(|seconds| Duration::from_secs(seconds.into())),
        })
    }
}
