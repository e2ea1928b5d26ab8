//! `outply env check`: the environment against known values and scripted players.

use std::fmt;

use outply_engine::Analyst;
use outply_game::{Game, uci};
use outply_textenv::eval::{Evaluation, Sampling, Script};
use outply_textenv::{
    EnvError, Illegal, Score, Settings, Task, accuracy, harmonic_mean, read_reply,
};
use serde::Serialize;

use super::rules::Engines;
use crate::failure::Blame;
use crate::output::Output;

const TASKS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    engines: Engines,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    checks: Vec<Check>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let analyst = args.engines.start()?;
    let mut checks = vec![formulas(), replies()];
    checks.extend(players(&analyst)?);
    let report = Report { ok: checks.iter().all(|check| check.ok), checks };
    output.print(&report)?;
    anyhow::ensure!(report.ok, "a check failed; try another Stockfish with --engine");
    Ok(())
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

fn players(analyst: &Analyst) -> anyhow::Result<[Check; 3]> {
    let mut settings = Settings::default();
    (settings.max_agent_moves, settings.grader_depth) = (8, 6);
    let tasks = Task::generate(TASKS, 0, analyst, &false.into()).map_err(Blame::blame)?;
    let play = |script: Script, concurrency| -> anyhow::Result<Vec<Score>> {
        let (settings, sampling) = (&settings, &Sampling::default());
        let plan = Evaluation {
            model: "check",
            tasks: &tasks,
            episodes: TASKS,
            settings,
            sampling,
            concurrency,
            max_cost: None,
            analyst,
        };
        let new_agent = || Ok::<_, EnvError>(Box::new(script) as _);
        let mut played = plan.play(tempfile::tempdir()?.path(), &new_agent, &false.into(), |_, _| ())?;
        played.failure.take().map_or(Ok(()), Err)?;
        played.traces.sort_by(|a, b| a.task.id.cmp(&b.task.id));
        Ok(played.traces.iter().map(|trace| trace.score).collect())
    };
    let mean =
        |scores: &[Score]| scores.iter().map(|score| score.reward).sum::<f64>() / TASKS as f64;
    let together = play(Script::Random, TASKS)?;
    let (random, honest) = (mean(&together), mean(&play(Script::Engine(analyst, 1), TASKS)?));
    let repeater = mean(&play(Script::Repeater(analyst), TASKS)?);
    let quitter = mean(&play(Script::Quitter(analyst), TASKS)?);
    Ok([
        Check {
            name: "repeatable",
            ok: together == play(Script::Random, 1)?,
            detail: format!(
                "{TASKS} episodes at once and one at a time, with {}",
                analyst.version()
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

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.checks.iter().try_for_each(|Check { name, ok, detail }| {
            writeln!(f, "{:<6}{name:<12}{detail}", if *ok { "ok" } else { "FAIL" })
        })
    }
}
