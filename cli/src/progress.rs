//! The progress display of a training run.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use outply_learner::Report;
use outply_run::store::{Phase, RunState};

use crate::terminal;

const TICKS: u64 = 1000;
/// How often a line is logged when stderr is not a terminal.
const LOG_EVERY: Duration = Duration::from_secs(10);
const MANY_FLAT: u64 = 500;

pub struct Display {
    bar: ProgressBar,
    logged: Instant,
    /// The last step that was reported, and the run's flat groups by then.
    last_step: Option<(u64, u64)>,
}

impl Display {
    pub fn new() -> Self {
        Self {
            bar: terminal::bar(TICKS, "{prefix} [{bar:30}] {percent}%\n{wide_msg}"),
            logged: Instant::now(),
            last_step: None,
        }
    }

    pub fn show(&mut self, report: &Report) {
        let status = report.status;
        let state = status.state();
        let step = format!("{}, step {}", status.phase, status.step);
        let stage = match (state, status.seconds_left.map(|left| left as u64)) {
            _ if !state.is_live() => return self.bar.finish_and_clear(),
            (RunState::LastMatches, _) => "playing the last matches".into(),
            (_, Some(left)) => format!("{step}, {}:{:02} left", left / 60, left % 60),
            (_, None) => step,
        };
        let metrics = match self.flat_since_last_step(report) {
            flat if flat >= MANY_FLAT => {
                format!("{flat} flat groups since the last step, which teach nothing")
            }
            _ if state != RunState::Waiting => metrics(report, state).join(", "),
            _ if status.lacks_actor() => "waiting for an actor".into(),
            _ => format!("waiting for data for {:.0} s", status.idle_seconds),
        };
        if !self.bar.is_hidden() {
            self.bar.set_prefix(stage);
            self.bar.set_message(metrics);
            self.bar.set_position((status.done * TICKS as f64) as u64);
        } else if self.logged.elapsed() >= LOG_EVERY {
            tracing::info!("{stage}: {metrics}");
            self.logged = Instant::now();
        }
    }

    /// While no step is taken there are no new metrics, and the old ones would hide why.
    fn flat_since_last_step(&mut self, Report { status, progress, .. }: &Report) -> u64 {
        self.last_step.take_if(|(step, _)| *step != status.step);
        progress.flat_groups - self.last_step.get_or_insert((status.step, progress.flat_groups)).1
    }
}

fn metrics(Report { status, row, latest_match, .. }: &Report, state: RunState) -> Vec<String> {
    let value = |name: &str| row.values.get(name).filter(|_| state == RunState::Training);
    let all = [
        value("positions_per_second").map(|rate| format!("{rate:.0} positions/s")),
        value("engine_agreement")
            .map(|share| format!("plays the engine's move in {:.0}%", 100.0 * share)),
        value("top1").map(|share| format!("top-1 {:.0}%", 100.0 * share)),
        value("accuracy").map(|share| format!("orders {:.0}% of pairs", 100.0 * share)),
        value("groups_per_second").map(|rate| format!("{rate:.0} groups/s")),
        value("flat_share").map(|share| format!("{:.0}% flat", 100.0 * share)),
        value("kl").map(|kl| format!("KL {kl:.3}")),
        latest_match.map(|played| {
            format!("Elo {:+.0} [{:+.0}, {:+.0}]", played.elo, played.elo_low, played.elo_high)
        }),
        (latest_match.is_none() && status.phase == Phase::Grpo).then(|| "no match yet".into()),
    ];
    all.into_iter().flatten().collect()
}
