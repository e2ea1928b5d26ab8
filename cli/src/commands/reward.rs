//! `outply reward`: the reward of one move.

use std::path::PathBuf;

use anyhow::Context;
use outply_actor::offline::MoveReward;
use outply_chess::{Centipawns, Game, MoveError};

use crate::failure::{bad_input, bad_usage};
use crate::output::Output;
use crate::settings::ConfigArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The position
    #[arg(long)]
    fen: String,
    /// UCI moves to play from it first, such as "g1f3 g8f6"
    #[arg(long, value_name = "MOVES", default_value = "", hide_default_value = true)]
    history: String,
    /// The move to judge
    #[arg(long = "move", value_name = "UCI")]
    played: String,
    /// The move's score for the mover, in centipawns [default: ask Stockfish]
    #[arg(long, value_name = "N", requires = "best_cp", allow_negative_numbers = true)]
    cp: Option<i64>,
    /// The score of the best move that it is compared with [default: the best legal move's]
    #[arg(long, value_name = "N", requires = "cp", allow_negative_numbers = true)]
    best_cp: Option<i64>,
    #[command(flatten)]
    config: ConfigArgs,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let config = args.config.resolve()?;
    let mut game = Game::from_fen(&args.fen).context("--fen").map_err(bad_input)?;
    for (number, text) in (1..).zip(args.history.split_whitespace()) {
        game.play_uci(text)
            .with_context(|| format!("--history, move {number}"))
            .map_err(bad_input)?;
    }
    let played = match game.parse_uci(args.played.trim()) {
        Ok(played) => Some(played),
        Err(MoveError::Illegal { .. }) => None,
        Err(error) => return Err(bad_usage(format!("--move: {error}"))),
    };
    let scores = args.cp.map(Centipawns::saturating).zip(args.best_cp.map(Centipawns::saturating));
    output.print(&MoveReward::new(&config, &game, played, scores, args.engine.as_deref())?)
}
