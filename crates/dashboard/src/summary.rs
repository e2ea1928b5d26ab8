//! The top of the dashboard as text and JSON, for `outply status`.

use std::fmt;

use outply_store::{Activity, Phase, Role, Run, Status, StoreError, Worker};
use serde::Serialize;

use crate::diagnosis::{Diagnosed, Diagnosis};
use crate::overview::{Overview, Rated};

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
    activity: Activity,
    phase: Phase,
    step: u64,
    /// The share of the budget that is spent.
    done: f64,
    seconds: f64,
    seconds_left: Option<f64>,
    groups_per_second: Option<f64>,
    /// The step of the newest checkpoint, from which a stopped run resumes.
    saved: Option<u64>,
    best: Option<u64>,
    /// The match against the reference of `best` once the run has finished, and else the newest.
    gain: Option<Rated>,
    workers: Vec<Worker>,
    diagnoses: Vec<Diagnosis>,
}

impl RunSummary {
    /// Reads a run, live or not.
    pub fn of(run: &Run) -> Result<Self, StoreError> {
        let Diagnosed { overview, diagnoses } = Overview::of(run)?.into();
        let Overview { name, status, now, mut matches, checkpoints, .. } = overview;
        let Status { activity, phase, step, seconds, done, seconds_left, workers, .. } = status;
        let state = match activity {
            Activity::Training | Activity::Evaluating => State::Running,
            Activity::Finished => State::Finished,
            Activity::Stopped => State::Stopped,
        };
        let best = checkpoints.iter().find(|entry| entry.best).map(|entry| entry.step);
        let saved = checkpoints.last().map(|entry| entry.step);
        let of_best = matches.iter().position(|played| Some(played.step) == best);
        let gain = match of_best.filter(|_| state == State::Finished) {
            Some(at) => Some(matches.swap_remove(at)),
            None => matches.pop(),
        };
        let has_actor = workers.iter().any(|each| each.role == Role::Actor && each.streams > 0);
        let is_training = activity == Activity::Training && (has_actor || !phase.has_actors());
        let rate = now.and_then(|row| row.values.get("groups_per_second").copied());
        Ok(Self {
            run: name,
            state,
            activity,
            phase,
            // A run that was copied from a mirror has no status.
            step: step.max(saved.unwrap_or(0)),
            done,
            seconds,
            seconds_left: seconds_left.filter(|_| is_training),
            groups_per_second: rate.filter(|_| is_training),
            saved,
            best,
            gain,
            workers,
            diagnoses,
        })
    }

    fn state(&self) -> String {
        match (self.activity, self.saved) {
            (Activity::Training, _) => "running".into(),
            (Activity::Evaluating, _) => "running: playing the last matches".into(),
            (Activity::Finished, _) => "finished".into(),
            (Activity::Stopped, None) => {
                "stopped: no learner is running, and nothing is saved".into()
            }
            (Activity::Stopped, Some(step)) => {
                format!(
                    "stopped: no learner is running; its command resumes from checkpoint {step}"
                )
            }
        }
    }

    fn progress(&self) -> String {
        let Self { phase, step, done, .. } = self;
        let parts = [
            Some(format!("{phase}, step {step}, {:.0}% of the budget", 100.0 * done)),
            Some(format!("{} trained", duration(self.seconds))),
            self.seconds_left.map(|left| format!("{} left", duration(left))),
            self.groups_per_second.map(|rate| format!("{rate:.0} groups/s")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    fn gain(&self) -> String {
        let Some(Rated { step, elo, elo_low, elo_high, games, .. }) = self.gain else {
            return "not known: no checkpoint has played the reference".into();
        };
        let caveat = if elo_low > 0.0 { "" } else { ", which proves no gain" };
        format!(
            "{elo:+.0} Elo, 95% interval {elo_low:+.0} to {elo_high:+.0}, in {games} games of step {step} \
             against the reference{caveat}"
        )
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

fn describe(Worker { role, name, streams, lost, delivered, .. }: &Worker) -> String {
    let state = match lost {
        Some(why) => format!("gone: {why}"),
        None => if *streams > 0 { "connected" } else { "left" }.into(),
    };
    let unit = if *role == Role::Actor { "positions" } else { "games" };
    format!("{role} {name}, {delivered} {unit}, {state}")
}

impl fmt::Display for RunSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = |found: &Diagnosis| format!("{} {}", found.finding, found.remedy);
        let rows = [
            ("Run", vec![self.run.clone()]),
            ("State", vec![self.state()]),
            ("Progress", vec![self.progress()]),
            ("Gain", vec![self.gain()]),
            ("Best", self.best.iter().map(|step| format!("checkpoint {step}")).collect()),
            ("Workers", self.workers.iter().map(describe).collect()),
            ("Diagnoses", self.diagnoses.iter().map(advice).collect()),
        ];
        for (label, lines) in rows {
            let lines = if lines.is_empty() { vec!["none".into()] } else { lines };
            writeln!(f, "{label:<11}{}", lines.join("\n           "))?;
        }
        Ok(())
    }
}
