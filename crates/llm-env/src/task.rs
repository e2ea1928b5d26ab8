//! The positions that episodes start from.

use std::collections::HashSet;
use std::path::Path;

use outply_chess::formats::{JsonLines, Kind, Reader, with_whole_numbers};
use outply_chess::shakmaty::{Color, Position};
use outply_chess::{Game, Openings};
use outply_uci::Pool;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{EnvError, FORMAT};

/// A middlegame is reached by this many plies of the engine's play at this depth, after an opening.
const PLIES: std::ops::Range<usize> = 12..24;
const PLAY_DEPTH: u32 = 4;
/// It is balanced if it scores within this many centipawns at this depth.
const BALANCE_CP: i32 = 60;
const BALANCE_DEPTH: u32 = 10;
const LEAST_PIECES: usize = 22;
/// Tasks that are looked for at once.
const THREADS: usize = 16;
/// The most tasks of one set.
const MAX_COUNT: usize = 100_000;

/// A position to play from, with the side to move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "a task: an object with `fen`")]
pub struct Task {
    #[serde(default = "format")]
    format: u32,
    /// A name for logs. In a file it defaults to the task's number.
    #[serde(default, deserialize_with = "name")]
    pub id: String,
    /// The position.
    pub fen: String,
    /// Decides the opponent's random moves.
    #[serde(default)]
    pub seed: u64,
}

/// A position and a seed.
pub(crate) type TaskKey = (String, u64);

fn format() -> u32 {
    FORMAT
}

/// Tables often number their rows.
fn name<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match with_whole_numbers(Value::deserialize(deserializer)?) {
        Value::String(name) => name,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}

impl Task {
    pub(crate) fn new(id: &str, fen: &str, seed: u64) -> Self {
        Self { format: FORMAT, id: id.into(), fen: fen.into(), seed }
    }

    /// Equal for the same task in two files, whatever it is called there.
    pub(crate) fn key(&self) -> TaskKey {
        (self.fen.clone(), self.seed)
    }

    pub(crate) fn game(&self) -> Result<Game, EnvError> {
        if self.format > FORMAT {
            return Err(EnvError::Invalid(format!(
                "the task has format {}; upgrade outply",
                self.format
            )));
        }
        let game = Game::from_fen(&self.fen)
            .map_err(|error| EnvError::Invalid(format!("bad FEN: {error}")))?;
        match game.ending() {
            Some(ending) => {
                Err(EnvError::Invalid(format!("the game is already over, by {ending}")))
            }
            None => Ok(game),
        }
    }

    /// Distinct, balanced middlegames, for White and Black in turn. A longer set of a seed begins with
    /// the shorter one.
    pub fn generate(count: usize, seed: u64, engines: &Pool) -> Result<Vec<Self>, EnvError> {
        if !(1..=MAX_COUNT).contains(&count) {
            return Err(EnvError::Invalid(format!(
                "the count is {count}; it must be from 1 to {MAX_COUNT}"
            )));
        }
        let (mut tasks, mut seen) = (Vec::new(), HashSet::new());
        while tasks.len() < count {
            let numbers = tasks.len()..count.min(tasks.len() + THREADS);
            let found: Vec<_> = std::thread::scope(|scope| {
                let seen = &seen;
                let threads: Vec<_> = numbers
                    .map(|at| scope.spawn(move || Self::find(seed, at, seen, engines)))
                    .collect();
                threads
                    .into_iter()
                    .map(|thread| thread.join().expect("searching does not panic"))
                    .collect()
            });
            // A twin within the round is looked for again in the next.
            let found = found.into_iter().collect::<Result<Vec<_>, _>>()?;
            tasks.extend(
                found.into_iter().map_while(|(key, task)| seen.insert(key).then_some(task)),
            );
        }
        Ok(tasks)
    }

    fn find(
        seed: u64,
        number: usize,
        seen: &HashSet<u64>,
        engines: &Pool,
    ) -> Result<(u64, Self), EnvError> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(number as u64);
        let side = Color::from_white(number.is_multiple_of(2));
        for mut game in Openings::with_repeats(rng.random()) {
            let plies = game.moves().len() + rng.random_range(PLIES);
            while game.ending().is_none() && (game.moves().len() < plies || game.turn() != side) {
                game.play(engines.best(&game, PLAY_DEPTH)?.0);
            }
            let position = game.position();
            let is_middlegame =
                position.board().occupied().count() >= LEAST_PIECES && !position.is_check();
            if !is_middlegame || game.ending().is_some() || seen.contains(&game.key()) {
                continue;
            }
            let (_, cp) = engines.best(&Game::from_position(position.clone()), BALANCE_DEPTH)?;
            if cp.get().abs() <= BALANCE_CP {
                let task =
                    Self::new(&format!("{seed}-{number}"), &game.fen(), rng.random::<u32>().into());
                return Ok((game.key(), task));
            }
        }
        unreachable!("openings never run out")
    }

    /// Reads JSONL of tasks, or any file of positions. A bad record is an error, since leaving it out
    /// would change what is measured.
    pub fn read_file(path: &Path) -> Result<Vec<Self>, EnvError> {
        let mut reader = Reader::open(path)?;
        let invalid = |cause: &str| Err(EnvError::Invalid(format!("{}{cause}", path.display())));
        let mut tasks = Vec::new();
        if matches!(reader.kind(), Kind::Tasks | Kind::Evaluations) {
            let mut lines = JsonLines::open(path)?;
            while let Some(task) = lines.read::<Self>()?.filter(|_| tasks.len() <= MAX_COUNT) {
                let game = task.game().map_err(|error| lines.fault(error.to_string()))?;
                tasks.push(Self { fen: game.fen(), ..task });
            }
        } else {
            for record in reader.by_ref().take(MAX_COUNT + 1) {
                tasks.push(Self::new("", &record?.into_game().fen(), 0));
            }
            if let Some(problem) = reader.problems().first() {
                return invalid(&format!(":{}: {}", problem.line, problem.reason));
            }
        }
        let mut seen = HashSet::new();
        for (number, task) in (1..).zip(&mut tasks) {
            if let Err(error) = task.game() {
                return invalid(&format!(", task {number}: {error}"));
            } else if !seen.insert(task.key()) {
                return invalid(&format!(
                    ", task {number}: it repeats an earlier one; use --rollouts to play a task again"
                ));
            } else if task.id.is_empty() {
                task.id = number.to_string();
            }
        }
        match tasks.len() {
            0 => invalid(" has no task; `outply env tasks` makes some"),
            count if count > MAX_COUNT => {
                invalid(&format!(" is over the limit of {MAX_COUNT} tasks"))
            }
            _ => Ok(tasks),
        }
    }
}
