//! `outply eval ladder`: a rating on Stockfish's scale.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Context;
use outply_evaluator::Ladder;
use outply_uci::find_stockfish;

use super::players::{self, Common};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, help = players::HELP)]
    player: String,
    /// Games against each rung, an even number
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = players::even_games)]
    games: usize,
    /// Chooses the openings, and the weak rungs' random moves
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// A UCI option of the player; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    option: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(
    Args { player, games, seed, option, common }: Args,
    output: Output,
) -> anyhow::Result<()> {
    let player = common.players()?.player(&player, None, &option)?;
    let stockfish = &find_stockfish(common.engine.as_deref())?;
    let ladder =
        Ladder { stockfish, pairs: games / 2, pace: common.limit, seed, threads: common.threads() };
    let stop = crate::interrupt::on_signal()?;
    let (starting, begun) = (crate::interrupt::Starting::watch(&stop), AtomicUsize::new(0));
    let report = ladder.rate(&player, &stop, |a, b| {
        // Once a second match begins, the first has given a result.
        if begun.fetch_add(1, Ordering::Relaxed) > 0 {
            starting.end();
        }
        tracing::info!("{a} against {b}");
    })?;
    output.print(&report.context("no pair of games was finished")?)
}
