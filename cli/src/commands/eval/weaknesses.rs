//! `outply eval weaknesses`: where a player goes wrong.

use std::path::PathBuf;

use anyhow::Context;
use outply_evaluator::matches::Weaknesses;
use outply_uci::find_stockfish;

use super::players::{self, Common};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, help = players::HELP)]
    player: String,
    /// Whom it meets in the games that are judged
    #[arg(long, value_name = "PLAYER", default_value = "stockfish:depth=1")]
    opponent: String,
    /// How many games are judged, an even number; it plays half as many of each ending
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = players::even_games)]
    games: usize,
    /// The depth of the Stockfish that judges the moves
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u32).range(1..=30))]
    depth: u32,
    /// Chooses the openings and the endings
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write the worst moves to this file, each from its position
    #[arg(long, value_name = "OUT")]
    pgn: Option<PathBuf>,
    /// A UCI option of the player; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    option: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Args { games, depth, seed, pgn, common, .. } = args;
    let players = common.players()?;
    let (player, checkpoint) = players.player_and_checkpoint(&args.player, None, &args.option)?;
    let opponent = &players.player(&args.opponent, None, &[])?;
    let stockfish = &find_stockfish(common.engine.as_deref())?;
    let terms =
        Weaknesses { stockfish, opponent, games, depth, seed, pgn, threads: common.threads() };
    let stop = crate::interrupt::on_signal()?;
    // There is no report of a part.
    let starting = crate::interrupt::Starting::watch(&stop);
    let report = terms.of(&player, &stop)?.context("stopped before the report was complete")?;
    starting.end();
    let directory = checkpoint.and_then(|checkpoint| checkpoint.directory);
    // The card describes the policy as it plays by default.
    if let Some(directory) = directory.filter(|_| common.temperature == 0.0) {
        let mut kept = serde_json::to_value(&report)?;
        kept["summary"] = report.to_string().into();
        match directory.keep_weaknesses(kept) {
            Ok(()) => tracing::info!("the checkpoint's card now has this report"),
            Err(error) => {
                tracing::warn!("the checkpoint's card will not have this report: {error}")
            }
        }
    }
    output.print(&report)
}
