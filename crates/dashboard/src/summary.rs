//! The top of the dashboard as text and JSON, for `outply status`.

use std::fmt;

use outply_run::store::{Phase, Role, Run, RunState, Status, StoreError, Worker};
use serde::Serialize;

use crate::diagnosis::{Diagnosed, Diagnosis};
use crate::overview::Overview;
use crate::verdict::Verdict;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Running,
    Finished,
    Stopped,
}

/// A run's state, progress, gain, workers and diagnoses.
#[derive(Serialize)]
pub struct RunSummary {
    run: String,
    state: State,
    /// The same in more detail.
    activity: RunState,
    phase: Phase,
    step: u64,
    /// The share of the budget that is spent.
    done: f64,
    seconds: f64,
    seconds_left: Option<f64>,
    /// Groups a second, or outside GRPO positions or pairs.
    rate: Option<f64>,
    /// The step of the newest checkpoint, from which a stopped run resumes.
    saved: Option<u64>,
    best: Option<u64>,
    #[serde(flatten)]
    verdict: Verdict,
    workers: Vec<Worker>,
    diagnoses: Vec<Diagnosis>,
}

impl RunSummary {
    /// Reads a run, live or not.
    pub fn of(run: &Run) -> Result<Self, StoreError> {
        let Diagnosed { overview, diagnoses } = Overview::of(run)?.into();
        let Overview { name, state, status, rate, verdict, checkpoints, .. } = overview;
        let Status { phase, step, seconds, done, seconds_left, workers, .. } = status;
        let saved = checkpoints.last().map(|entry| entry.step);
        Ok(Self {
            run: name,
            state: match state {
                RunState::Finished => State::Finished,
                RunState::Stopped => State::Stopped,
                _ => State::Running,
            },
            activity: state,
            phase,
            step,
            done,
            seconds,
            seconds_left,
            rate,
            saved,
            best: checkpoints.iter().find(|entry| entry.best).map(|entry| entry.step),
            verdict,
            workers,
            diagnoses,
        })
    }

    fn state(&self) -> String {
        match (self.activity, self.saved) {
            (RunState::Starting, _) => "running: starting".into(),
            (RunState::Waiting, _) => "running: waiting for data".into(),
            (RunState::LastMatches, _) => "running: playing the last matches".into(),
            (RunState::Unreachable, _) => "running, but not reporting".into(),
            (RunState::Finished, _) => "finished".into(),
            (RunState::Stopped, None) => "stopped, and nothing is saved".into(),
            (RunState::Stopped, Some(step)) => {
                format!("stopped; its command resumes from checkpoint {step}")
            }
            _ => "running: training".into(),
        }
    }

    fn progress(&self) -> String {
        let Self { phase, step, done, .. } = self;
        let unit = match phase {
            Phase::Grpo => "groups",
            Phase::Dpo | Phase::RewardModel => "pairs",
            _ => "positions",
        };
        let parts = [
            Some(format!("{phase}, step {step}, {:.0}% of the budget", 100.0 * done)),
            Some(format!("{} spent", duration(self.seconds))),
            self.seconds_left.map(|left| format!("{} left", duration(left))),
            self.rate.map(|rate| format!("{rate:.0} {unit}/s")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    fn describe(&self, Worker { role, name, streams, lost, delivered, .. }: &Worker) -> String {
        let state = match lost {
            Some(why) => format!("gone: {why}"),
            None if *streams > 0 => "connected".into(),
            None if self.activity == RunState::Unreachable => "not known".into(),
            None => "left".into(),
        };
        let unit = if *role == Role::Actor { "positions" } else { "games" };
        format!("{role} {name}, {delivered} {unit}, {state}")
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

impl fmt::Display for RunSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = |found: &Diagnosis| format!("{} {}", found.finding, found.remedy);
        let Verdict { answer, evidence, choice, .. } = &self.verdict;
        let rows = [
            ("Run", vec![self.run.clone()]),
            ("State", vec![self.state()]),
            ("Progress", vec![self.progress()]),
            ("Stronger?", vec![answer.clone(), evidence.clone()]),
            ("Pull", choice.iter().map(|it| format!("Step {}. {}", it.step, it.reason)).collect()),
            ("Workers", self.workers.iter().map(|worker| self.describe(worker)).collect()),
            ("Diagnoses", self.diagnoses.iter().map(advice).collect()),
        ];
        for (label, lines) in rows {
            let lines = if lines.is_empty() { vec!["none".into()] } else { lines };
            writeln!(f, "{label:<11}{}", lines.join("\n           "))?;
        }
        Ok(())
    }
}
