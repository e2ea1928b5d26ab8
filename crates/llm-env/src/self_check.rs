//! Checking the environment against known values and scripted players.

use std::fmt;

use outply_chess::{Game, uci};
use outply_uci::Pool;
use serde::Serialize;

use crate::{
    EnvError, Evaluation, Illegal, Sampling, Score, Script, Settings, Task, accuracy,
    harmonic_mean, read_reply,
};

const TASKS: usize = 8;

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

/// Whether replies are read and graded rightly, and whether farming the reward pays.
#[derive(Serialize)]
pub struct SelfCheck {
    /// Whether all of them passed.
    pub ok: bool,
    checks: Vec<Check>,
}

impl SelfCheck {
    /// Runs every check. It needs no language model.
    pub fn run(engines: &Pool) -> Result<Self, EnvError> {
        let mut checks = vec![formulas(), replies()];
        checks.extend(players(engines)?);
        Ok(Self { ok: checks.iter().all(|check| check.ok), checks })
    }
}

fn formulas() -> Check {
    let (one, mean) = (accuracy(15, -35), harmonic_mean(&[100.0, 80.0, 50.0]));
    let ok = (one - 82.2814).abs() < 1e-3 && (mean - 70.5882).abs() < 1e-3;
    Check { name: "accuracy", ok, detail: format!("falling from +15 to -35 cp scores {one:.2}") }
}

fn replies() -> Check {
    let read = |reply| read_reply(&Game::new(), reply).map(uci);
    let clear = ["<move>Nf3</move>", "g1f3", "I like e4, but I play **Nf3**."];
    let ok = clear.iter().all(|reply| read(reply).as_deref() == Ok("g1f3"))
        && read("e4 or d4") == Err(Illegal::Ambiguous)
        && read("Nf6") == Err(Illegal::NotLegal);
    Check {
        name: "replies",
        ok,
        detail: "clear ones are read, and unclear ones are not guessed".into(),
    }
}

fn players(engines: &Pool) -> Result<[Check; 3], EnvError> {
    let settings = Settings { max_agent_moves: 8, grader_depth: 6, ..Settings::default() };
    let tasks = Task::generate(TASKS, 0, engines)?;
    let play = |script: Script, concurrency| -> Result<Vec<Score>, EnvError> {
        let plan = Evaluation {
            model: "check",
            tasks: &tasks,
            episodes: TASKS,
            settings: &settings,
            sampling: &Sampling::default(),
            concurrency,
            max_cost: None,
            engines,
        };
        let new_agent = || Ok::<_, EnvError>(Box::new(script) as _);
        let scratch = tempfile::tempdir()
            .map_err(|cause| EnvError::Write { path: std::env::temp_dir(), cause })?;
        let mut played = plan.play(scratch.path(), &new_agent, &Default::default(), |_, _| ())?;
        played.failure.take().map_or(Ok(()), Err)?;
        played.traces.sort_by(|a, b| a.task.id.cmp(&b.task.id));
        Ok(played.traces.iter().map(|trace| trace.score).collect())
    };
    let mean =
        |scores: &[Score]| scores.iter().map(|score| score.reward).sum::<f64>() / TASKS as f64;
    let together = play(Script::Random, TASKS)?;
    let (random, honest) = (mean(&together), mean(&play(Script::Engine(engines, 1), TASKS)?));
    let repeater = mean(&play(Script::Repeater(engines), TASKS)?);
    let quitter = mean(&play(Script::Quitter(engines), TASKS)?);
    Ok([
        Check {
            name: "repeatable",
            ok: together == play(Script::Random, 1)?,
            detail: format!(
                "{TASKS} episodes at once and one at a time, with {}",
                engines.version()
            ),
        },
        Check {
            name: "ranking",
            ok: random < honest,
            detail: format!("random moves earn {random:+.2}, and Stockfish {honest:+.2}"),
        },
        Check {
            name: "farming",
            ok: repeater.max(quitter) < honest,
            detail: format!("repeating earns {repeater:+.2}, and quitting {quitter:+.2}"),
        },
    ])
}

impl fmt::Display for SelfCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.checks.iter().try_for_each(|Check { name, ok, detail }| {
            writeln!(f, "{:<6}{name:<12}{detail}", if *ok { "ok" } else { "FAIL" })
        })
    }
}
