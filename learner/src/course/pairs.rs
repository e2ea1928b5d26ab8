//! Preference pairs, split by position.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use outply_formats::{Pair, PairReader};

use super::shuffle::{Pass, Shuffle};
use super::{Syllabus, in_batches, lowest};
use crate::held_out::Slice;
use crate::objective::Objective;
use crate::{Config, LearnerError, report_skipped};

/// The held-out positions are a tenth of those of the first pairs, up to a limit.
const SCANNED: usize = 1 << 20;
const HELD_SHARE: f64 = 0.1;
const MOST_HELD: usize = 5000;
/// About 50 MB.
const WINDOW: usize = 32_768;
/// The least centipawn gap of each slice of the held-out pairs. The last takes pairs without scores.
const GAPS: [(i32, &str); 6] = [
    (0, "under 50 cp"),
    (50, "50-99 cp"),
    (100, "100-199 cp"),
    (200, "200-499 cp"),
    (500, "500 cp or more"),
    (i32::MAX, "no scores"),
];

fn held_positions(path: &Path) -> Result<HashSet<u64>, LearnerError> {
    let keys = PairReader::open(path)?.take(SCANNED).map(|pair| pair.map(|pair| pair.game.key()));
    Ok(lowest(keys.collect::<Result<Vec<_>, _>>()?.into_iter(), HELD_SHARE, MOST_HELD))
}

fn training_pass(path: &Path, held: Arc<HashSet<u64>>) -> Result<Pass<Pair>, LearnerError> {
    let kept = PairReader::open(path)?
        .filter(move |read| !read.as_ref().is_ok_and(|pair| held.contains(&pair.game.key())));
    Ok(Box::new(kept.map(|read| Ok((read?, vec![0])))))
}

pub fn syllabus<O: Objective<Lesson: for<'a> From<&'a Pair>>>(
    config: &Config,
    objective: O,
    per_step: usize,
    learning_rate: f64,
    passes: f64,
) -> Result<Syllabus, LearnerError> {
    let path: PathBuf = config.data.pairs.clone().expect("the settings were checked");
    let held = Arc::new(held_positions(&path)?);
    let mut reader = PairReader::open(&path)?;
    let (mut slices, mut room, mut training) = (GAPS.map(|_| Vec::new()), 2 * MOST_HELD, 0u64);
    for pair in &mut reader {
        let pair = pair?;
        if !held.contains(&pair.game.key()) {
            training += 1;
        } else if room > 0 {
            let gap = pair.gap().unwrap_or(i32::MAX);
            slices[GAPS.partition_point(|&(least, _)| least <= gap) - 1].push((&pair).into());
            room -= 1;
        }
    }
    let dropped = reader.dropped().clone();
    report_skipped(&path, dropped.total(), reader.problems());
    if training == 0 {
        return Err(LearnerError::Config(format!(
            "{} has no usable pair; dropped: {dropped}. `outply data inspect` says why",
            path.display()
        )));
    }
    tracing::info!(
        "{training} pairs to train on, {} held out; dropped: {dropped}",
        2 * MOST_HELD - room
    );
    let seed = config.seed;
    let batches = move |done| {
        let mut shuffle =
            Shuffle::new(move || training_pass(&path, held.clone()), WINDOW, seed, done);
        in_batches(objective, per_step, move || shuffle.next(|pair, _| pair.into()))
    };
    let slice = |((_, name), lessons)| Slice::new(name, objective, lessons);
    Ok(Syllabus {
        held_out: GAPS.into_iter().zip(slices).map(slice).collect(),
        batches: Box::new(batches),
        dropped: Arc::new(Mutex::new(dropped)),
        learning_rate,
        most_steps: Some((passes * training as f64 / per_step as f64).ceil() as u64),
    })
}

#[cfg(test)]
mod tests {
    use outply_game::{Openings, uci};

    use super::*;

    #[test]
    fn no_position_is_both_trained_on_and_held_out() {
        // Each position comes three times, with other moves and other move counters.
        let mut lines = String::new();
        for round in 0..3 {
            for game in Openings::new(1).take(100) {
                let (fen, moves) = (game.fen(), game.legal_moves());
                let fen = format!("{} {}", fen.rsplit_once(' ').unwrap().0, 9 + round);
                let [chosen, rejected] = [uci(moves[round]), uci(moves[round + 1])];
                lines += &format!(
                    "{}\n",
                    serde_json::json!({ "fen": fen, "chosen": chosen, "rejected": rejected })
                );
            }
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, lines).unwrap();
        let held = Arc::new(held_positions(file.path()).unwrap());
        let board = |game: &outply_game::Game| game.fen().split(' ').next().unwrap().to_string();
        let trained: Vec<String> = training_pass(file.path(), held.clone())
            .unwrap()
            .map(|read| board(&read.unwrap().0.game))
            .collect();
        let unseen: Vec<_> =
            Openings::new(1).take(100).filter(|game| !trained.contains(&board(game))).collect();
        assert_eq!((trained.len(), unseen.len()), (270, 10));
        assert!(unseen.iter().all(|game| held.contains(&game.key())));
    }
}
