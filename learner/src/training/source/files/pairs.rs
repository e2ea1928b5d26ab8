//! Preference pairs, split by position.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use outply_chess::formats::{PairReader, PreferencePair, report_skipped};
use outply_run::Error;

use super::shuffle::{Pass, Shuffle};
use super::{Dataset, HeldOutHashes, Stream};
use crate::Config;

/// One position in ten is never trained on, and some of those among the first pairs are measured.
const SCANNED: usize = 1 << 20;
const HOLD_ONE_IN: u64 = 10;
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

fn held_positions(path: &Path) -> Result<HeldOutHashes, Error> {
    let keys = PairReader::open(path)?.take(SCANNED).map(|pair| pair.map(|pair| pair.game.key()));
    Ok(HeldOutHashes::new(keys.collect::<Result<Vec<_>, _>>()?.into_iter(), HOLD_ONE_IN, MOST_HELD))
}

fn training_pass(path: &Path, held: Arc<HeldOutHashes>) -> Result<Pass<PreferencePair>, Error> {
    let kept = PairReader::open(path)?
        .filter(move |read| !read.as_ref().is_ok_and(|pair| held.contains(pair.game.key())));
    Ok(Box::new(kept.map(|read| Ok((read?, vec![0])))))
}

/// Also returns how many pairs there are to train on.
pub fn dataset<E: 'static>(
    config: &Config,
    example: impl Fn(&PreferencePair) -> E + Copy + Send + 'static,
) -> Result<(Dataset<E>, u64), Error> {
    let path: PathBuf = config.data.pairs.clone().expect("the settings were checked");
    let held = Arc::new(held_positions(&path)?);
    let mut reader = PairReader::open(&path)?;
    let (mut slices, mut room, mut training) = (GAPS.map(|_| Vec::new()), 2 * MOST_HELD, 0u64);
    for pair in &mut reader {
        let pair = pair?;
        if !held.contains(pair.game.key()) {
            training += 1;
        } else if room > 0 && held.measured.contains(&pair.game.key()) {
            let gap = pair.gap().unwrap_or(i32::MAX);
            slices[GAPS.partition_point(|&(least, _)| least <= gap) - 1].push(example(&pair));
            room -= 1;
        }
    }
    let dropped = reader.dropped().clone();
    report_skipped(&path, dropped.total(), reader.problems());
    if training == 0 {
        return Err(Error::Input(format!(
            "{} has no usable pair; dropped: {dropped}. `outply data inspect` says why",
            path.display()
        )));
    }
    tracing::info!(
        "{training} pairs to train on, {} held out; dropped: {dropped}",
        2 * MOST_HELD - room
    );
    let seed = config.seed;
    let open = move |skip| {
        let mut shuffle =
            Shuffle::new(move || training_pass(&path, held.clone()), WINDOW, seed, skip);
        Box::new(move || shuffle.next(|pair, _| example(pair))) as Stream<E>
    };
    let held_out = GAPS.into_iter().map(|(_, name)| name).zip(slices).collect();
    Ok((
        Dataset { held_out, open: Box::new(open), dropped: Arc::new(Mutex::new(dropped)) },
        training,
    ))
}

#[cfg(test)]
mod tests {
    use outply_chess::{Openings, uci};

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
        let board = |game: &outply_chess::Game| game.fen().split(' ').next().unwrap().to_string();
        let trained: Vec<String> = training_pass(file.path(), held.clone())
            .unwrap()
            .map(|read| board(&read.unwrap().0.game))
            .collect();
        let unseen: Vec<_> =
            Openings::new(1).take(100).filter(|game| !trained.contains(&board(game))).collect();
        assert!((3..20).contains(&unseen.len()) && trained.len() == 3 * (100 - unseen.len()));
        assert_eq!(held.measured, unseen.iter().map(|game| game.key()).collect());
        // Neither less data nor more moves a position to the other side.
        for count in [30, 1000] {
            let other =
                HeldOutHashes::new(Openings::new(1).take(count).map(|it| it.key()), HOLD_ONE_IN, 5);
            assert!(
                Openings::new(1)
                    .take(100)
                    .all(|it| other.contains(it.key()) == held.contains(it.key()))
            );
        }
    }
}
