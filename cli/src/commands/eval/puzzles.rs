//! `outply eval puzzles`: how many puzzles a player solves.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use outply_evaluator::solve_puzzles;
use outply_formats::PuzzleReader;

use super::players::{self, Common};
use crate::failure::{bad_input, bad_usage};
use crate::output::Output;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, help = players::HELP)]
    player: String,
    /// A Lichess puzzle CSV, plain, .gz or .zst
    #[arg(long, value_name = "FILE")]
    puzzles: PathBuf,
    /// Try only the first N
    #[arg(long, value_name = "N")]
    count: Option<std::num::NonZeroUsize>,
    /// A UCI option of the player; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    option: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(
    Args { player, puzzles: path, count, option, common }: Args,
    output: Output,
) -> anyhow::Result<()> {
    let mut reader = PuzzleReader::open(&path).map_err(bad_input)?;
    let player = common.players().player(&player, None, &option)?;
    let (stop, mut damage) = (crate::interrupt::flag()?, None);
    let puzzles = reader.by_ref().map_while(|read| read.map_err(|error| damage = Some(error)).ok());
    let puzzles = puzzles.fuse().take(count.map_or(usize::MAX, usize::from));
    let bar = terminal::bar(0, "{pos} puzzles tried");
    let report = solve_puzzles(&player, puzzles, common.threads(), &stop, |report| {
        bar.set_position(report.puzzles())
    });
    bar.finish_and_clear();
    let mut report = report?;
    report.skipped = reader.skipped();
    outply_formats::report_skipped(&path, reader.skipped(), reader.problems());
    if let Some(error) = damage {
        return Err(bad_input(error));
    } else if stop.load(Ordering::Relaxed) {
        tracing::warn!("stopped early; only the finished puzzles count");
    } else if report.puzzles() == 0 {
        return Err(bad_usage(format!(
            "{} has no usable puzzle; `outply data inspect` says why",
            path.display()
        )));
    }
    output.print(&report)
}
