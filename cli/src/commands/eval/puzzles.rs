//! `outply eval puzzles`: how many puzzles a player solves.

use std::collections::HashSet;
use std::path::PathBuf;

use outply_chess::formats::{PairReader, PreferencePair, PuzzleReader};
use outply_evaluator::solve_puzzles;
use outply_run::checkpoints::{Checkpoint, Loader};
use outply_run::config::Config;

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
    let players = common.players()?;
    let (player, checkpoint) = players.player_and_checkpoint(&player, None, &option)?;
    let (starts, is_known) = training_starts(checkpoint, &players.loader)?;
    let mut trained_on = 0;
    let (stop, mut damage) = (crate::interrupt::on_signal()?, None);
    let starting = crate::interrupt::Starting::watch(&stop);
    let puzzles = reader.by_ref().map_while(|read| read.map_err(|error| damage = Some(error)).ok());
    let puzzles = puzzles.fuse().take(count.map_or(usize::MAX, usize::from));
    let puzzles = puzzles.filter(|puzzle| {
        let is_seen = puzzle.keys().iter().any(|key| starts.contains(key));
        trained_on += u64::from(is_seen);
        !is_seen
    });
    let bar = terminal::bar(0, "{pos} puzzles tried");
    let report = solve_puzzles(&player, puzzles, common.threads(), &stop, |report| {
        starting.end();
        bar.set_position(report.puzzles())
    });
    bar.finish_and_clear();
    let mut report = report?;
    (report.skipped, report.trained_on, report.training_unknown) =
        (reader.skipped(), trained_on, !is_known);
    outply_chess::formats::report_skipped(&path, reader.skipped(), reader.problems());
    if let Some(error) = damage {
        return Err(bad_input(error));
    } else if stop.is_cancelled() {
        return output.print(&report);
    } else if report.puzzles() == 0 && trained_on > 0 {
        return Err(bad_usage(format!(
            "the player's training started from all {trained_on} puzzles of {}; give it others",
            path.display()
        )));
    } else if report.puzzles() == 0 {
        return Err(bad_usage(format!(
            "{} has no usable puzzle; `outply data inspect` says why",
            path.display()
        )));
    }
    output.print(&report)
}

/// The start positions and the pairs of a checkpoint's run, and of the runs on this machine that it went on from.
/// Also says whether those are all: a lone model file does not know how it was trained.
fn training_starts(
    mut next: Option<Checkpoint>,
    loader: &Loader,
) -> anyhow::Result<(HashSet<u64>, bool)> {
    let (mut starts, mut seen, mut is_known) = (HashSet::new(), HashSet::new(), true);
    while let Some(Checkpoint { name, entry, .. }) = next.take() {
        let Some(entry) = entry else { return Ok((starts, false)) };
        let config: Config = serde_json::from_value(entry.manifest.settings)?;
        starts.extend(config.training_starts().map_err(|error| {
            bad_usage(format!(
                "the puzzles that {name} was trained on cannot be left out ({error}); restore that file, or \
                 pull the model and give its file, which is tried on them all"
            ))
        })?);
        if let Some(path) = &config.data.pairs {
            let mut add =
                |pair: Result<PreferencePair, _>| pair.map(|it| _ = starts.insert(it.game.key()));
            is_known &=
                PairReader::open(path).and_then(|mut pairs| pairs.try_for_each(&mut add)).is_ok();
        }
        is_known &= config.data.scores.is_empty();
        if let Some(init) = config.init {
            let is_local = !init.contains("://") && seen.insert(init.clone());
            next = is_local.then(|| loader.load(&init).ok()).flatten();
            is_known &= next.is_some();
        }
    }
    Ok((starts, is_known))
}
