//! Solving puzzles: the whole line must be found, and any mate counts.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;

use outply_chess::Game;
use outply_chess::formats::Puzzle;
use outply_run::Error;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::instance::{Fault, Instance, MoveRequest};
use crate::{Player, threads};

const BATCH: usize = 256;
const BAND: u32 = 200;
/// The text report shows the commonest themes. The JSON has them all.
const THEMES_SHOWN: usize = 15;

/// How many of some puzzles were solved.
#[derive(Clone, Copy, Debug, Default, Serialize)]
struct Count {
    puzzles: u64,
    solved: u64,
    accuracy: f64,
    /// The 95% interval.
    accuracy_low: f64,
    accuracy_high: f64,
}

impl Count {
    fn add(&mut self, is_solved: bool) {
        self.puzzles += 1;
        self.solved += u64::from(is_solved);
        self.accuracy = self.solved as f64 / self.puzzles as f64;
        (self.accuracy_low, self.accuracy_high) =
            outply_rating::share_interval(self.solved, self.puzzles);
    }
}

#[derive(Clone, Debug, Serialize)]
struct Band {
    from: u32,
    to: u32,
    #[serde(flatten)]
    count: Count,
}

/// What `eval puzzles` prints.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PuzzleReport {
    #[serde(flatten)]
    count: Count,
    /// Records of the file that were not usable puzzles. Whoever read the file sets it.
    pub skipped: u64,
    /// Puzzles that were left out because the player's training games started from them.
    pub trained_on: u64,
    /// Whether the player may have been trained on others too, since not all of its data is known.
    pub training_unknown: bool,
    interrupted: bool,
    /// Puzzles in which an engine crashed, hung or played an illegal move. They count as unsolved.
    faults: u64,
    bands: Vec<Band>,
    themes: BTreeMap<String, Count>,
}

impl PuzzleReport {
    /// How many puzzles were tried.
    pub fn puzzles(&self) -> u64 {
        self.count.puzzles
    }

    fn add(&mut self, attempt: Attempt) {
        let is_solved = attempt.result == Some(Ok(true));
        self.count.add(is_solved);
        self.faults += u64::from(attempt.result == Some(Err(())));
        if let Some(from) = attempt.puzzle.rating.map(|rating| rating / BAND * BAND) {
            let at =
                self.bands.binary_search_by_key(&from, |band| band.from).unwrap_or_else(|at| {
                    self.bands.insert(
                        at,
                        Band { from, to: from.saturating_add(BAND - 1), count: Count::default() },
                    );
                    at
                });
            self.bands[at].count.add(is_solved);
        }
        for theme in attempt.puzzle.themes {
            self.themes.entry(theme).or_default().add(is_solved);
        }
    }
}

struct Attempt {
    puzzle: Puzzle,
    game: Game,
    rng: ChaCha8Rng,
    /// Whether it was solved, or else that the engine failed.
    result: Option<Result<bool, ()>>,
}

/// Tries each puzzle, until they run out or `stop` is cancelled. `observer` sees the report grow.
pub fn solve_puzzles(
    player: &Player,
    puzzles: impl Iterator<Item = Puzzle> + Send,
    threads: usize,
    stop: &CancellationToken,
    mut observer: impl FnMut(&PuzzleReport),
) -> Result<PuzzleReport, Error> {
    let attempt = |(at, puzzle): (usize, Puzzle)| Attempt {
        game: puzzle.game.clone(),
        puzzle,
        rng: ChaCha8Rng::seed_from_u64(at as u64),
        result: None,
    };
    let (mut attempts, size) =
        (puzzles.enumerate().map(attempt), if player.is_engine() { 1 } else { BATCH });
    let batches = std::iter::from_fn(|| {
        Some(attempts.by_ref().take(size).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
    });
    let halt = &stop.child_token();
    let new_worker =
        || player.instance(halt).map(|mut instance| move |batch| solve(&mut instance, batch, halt));
    let mut report = PuzzleReport::default();
    threads::in_order(batches, threads.max(1), halt, new_worker, |batch| {
        batch.into_iter().for_each(|attempt| report.add(attempt));
        observer(&report);
        ControlFlow::Continue(())
    })?;
    player.check()?;
    Ok(PuzzleReport { interrupted: stop.is_cancelled(), ..report })
}

fn solve(
    instance: &mut Instance,
    mut batch: Vec<Attempt>,
    halt: &CancellationToken,
) -> Option<Vec<Attempt>> {
    instance.new_game();
    for ply in (0..).step_by(2) {
        let mut open: Vec<_> =
            batch.iter_mut().filter(|attempt| attempt.result.is_none()).collect();
        if open.is_empty() || halt.is_cancelled() {
            break;
        }
        let mut turns: Vec<_> = open
            .iter_mut()
            .map(|attempt| MoveRequest { game: &attempt.game, rng: &mut attempt.rng })
            .collect();
        let choices = instance.choose(&mut turns, None, halt);
        for (Attempt { puzzle, game, result, .. }, choice) in open.into_iter().zip(choices) {
            match (choice, &puzzle.solution[ply..]) {
                (Err(Fault::Interrupted), _) => return None,
                (Err(_), _) => *result = Some(Err(())),
                (Ok(played), _) if game.mates(played) => *result = Some(Ok(true)),
                (Ok(played), &[right, reply, _, ..]) if played == right => {
                    [right, reply].into_iter().for_each(|each| game.play(each))
                }
                (Ok(played), line) => *result = Some(Ok(line.first() == Some(&played))),
            }
        }
    }
    batch.iter().all(|attempt| attempt.result.is_some()).then_some(batch)
}

fn row(f: &mut fmt::Formatter<'_>, label: &str, count: &Count) -> fmt::Result {
    let [share, low, high] =
        [count.accuracy, count.accuracy_low, count.accuracy_high].map(|share| 100.0 * share);
    let Count { solved, puzzles, .. } = count;
    writeln!(
        f,
        "{:<20}{solved:>8} of {puzzles:<8}{share:>5.1}%  ({low:.1} to {high:.1})",
        label.escape_debug().to_string()
    )
}

impl fmt::Display for PuzzleReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Band { from, to, count } in &self.bands {
            row(f, &format!("rated {from}-{to}"), count)?;
        }
        let mut themes: Vec<_> = self.themes.iter().collect();
        themes.sort_by_key(|(_, count)| std::cmp::Reverse(count.puzzles));
        for (theme, count) in themes.into_iter().take(THEMES_SHOWN) {
            row(f, theme, count)?;
        }
        writeln!(f)?;
        row(f, "Solved", &self.count)?;
        write!(f, "Brackets hold 95% intervals. Records skipped: {}.", self.skipped)?;
        if self.trained_on > 0 {
            write!(f, " Left out because training started from them: {}.", self.trained_on)?;
        }
        if self.training_unknown {
            write!(
                f,
                " Not all of this model's training data is known, so it may have seen some."
            )?;
        }
        if self.interrupted {
            write!(f, " Stopped early; only the finished puzzles count.")?;
        }
        if self.faults > 0 {
            write!(f, " Engine faults: {}.", self.faults)?;
        }
        Ok(())
    }
}
