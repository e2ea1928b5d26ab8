//! Tells the run directory, Prometheus and the caller how training goes.

use std::time::{Duration, Instant};

use metrics::{counter, gauge};
use outply_rating::MatchSummary;
use outply_run::Error;
use outply_run::store::{Activity, FORMAT, Progress, Role, Row, RunState, Status, Writer};
use tokio_util::sync::CancellationToken;

use crate::shared::evaluation::Evaluations;
use crate::shared::workers::WorkerRegistry;
use crate::training::trainer::Trainer;

const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// How often the dashboard's sample of groups is replaced. A person needs time to read it.
const GROUP_SAMPLE_INTERVAL: Duration = Duration::from_secs(10);

/// How training goes.
pub struct Report<'a> {
    /// As in `status.json`.
    pub status: &'a Status,
    /// The run's counters.
    pub progress: &'a Progress,
    /// The last row of `metrics.jsonl`.
    pub row: &'a Row,
    /// The newest checkpoint's match against the reference.
    pub latest_match: Option<&'a MatchSummary>,
}

pub struct Reporter<'a> {
    writer: &'a Writer,
    workers: &'a WorkerRegistry,
    evaluations: &'a Evaluations,
    stop: &'a CancellationToken,
    observer: &'a mut dyn FnMut(&Report),
    row: Row,
    reported: Instant,
    /// The last report that had a new step.
    stepped: Instant,
    sampled_groups: Option<Instant>,
    /// The steps that this process has taken in this phase, and its seconds without those of waiting.
    pace: (u64, f64),
}

impl<'a> Reporter<'a> {
    pub fn new(
        writer: &'a Writer,
        workers: &'a WorkerRegistry,
        evaluations: &'a Evaluations,
        trainer: &Trainer,
        stop: &'a CancellationToken,
        observer: &'a mut dyn FnMut(&Report),
    ) -> Self {
        for name in [
            "outply_reward_mean",
            "outply_kl",
            "outply_entropy",
            "outply_policy_lag_steps",
            "outply_elo",
        ] {
            gauge!(name).set(0.0);
        }
        let (step, seconds) = (trainer.state.step, trainer.state.progress.seconds);
        let row = Row { step, seconds, phase: trainer.phase(), ..Row::default() };
        Self {
            writer,
            workers,
            evaluations,
            stop,
            observer,
            row,
            reported: Instant::now(),
            stepped: Instant::now(),
            sampled_groups: None,
            pace: (0, 0.0),
        }
    }

    /// The end of the warm start is reported at once, so that no row mixes the two phases.
    pub fn report_if_due(
        &mut self,
        trainer: &mut Trainer,
        activity: Activity,
    ) -> Result<(), Error> {
        if self.reported.elapsed() < REPORT_INTERVAL && self.row.phase == trainer.phase() {
            return Ok(());
        }
        self.report(trainer, activity)
    }

    pub fn report(&mut self, trainer: &mut Trainer, activity: Activity) -> Result<(), Error> {
        let interval = std::mem::replace(&mut self.reported, Instant::now()).elapsed();
        trainer.state.progress.rejected_groups += self.workers.take_rejected();
        let status = self.status(trainer, activity, interval);
        if status.step > self.row.step || trainer.meter.has("held_out_loss") {
            let values = trainer.read_metrics(&status.workers);
            self.row = Row {
                format: FORMAT,
                step: status.step,
                seconds: status.seconds,
                phase: self.row.phase,
                values,
            };
            self.writer.add_metrics(&self.row)?;
            for (name, value) in &self.row.values {
                gauge!(format!("outply_{name}")).set(*value);
            }
        }
        if std::mem::replace(&mut self.row.phase, status.phase) != status.phase {
            self.pace = (0, 0.0);
        }
        self.writer.write_snapshot(&status)?;
        if self.sampled_groups.is_none_or(|last| last.elapsed() > GROUP_SAMPLE_INTERVAL)
            && let Some(groups) = trainer.meter.group_samples.take()
        {
            self.writer.write_snapshot(&groups)?;
            self.sampled_groups = Some(Instant::now());
        }
        let latest_match = self.evaluations.latest_match();
        self.export(trainer, &status, latest_match.as_ref());
        (self.observer)(&Report {
            status: &status,
            progress: &trainer.state.progress,
            row: &self.row,
            latest_match: latest_match.as_ref(),
        });
        Ok(())
    }

    fn status(&mut self, trainer: &Trainer, activity: Activity, interval: Duration) -> Status {
        let Trainer { state, budget, .. } = trainer;
        let done = if activity == Activity::Finished {
            1.0
        } else {
            budget.done(state.step, state.progress.seconds)
        };
        if state.step > self.row.step {
            self.stepped = Instant::now();
        }
        let mut status = Status {
            format: FORMAT,
            activity,
            phase: trainer.phase(),
            step: state.step,
            seconds: state.progress.seconds,
            idle_seconds: self.stepped.elapsed().as_secs_f64(),
            done,
            seconds_left: None,
            unevaluated: self.evaluations.unevaluated(),
            workers: self.workers.workers(),
        };
        // Workers are usually told to stop together with their learner, so none counts as lost then.
        if self.stop.is_cancelled() {
            status.workers.iter_mut().for_each(|worker| worker.lost = None);
        }
        if activity == Activity::Training {
            let (steps, seconds) = &mut self.pace;
            *steps += status.step - self.row.step;
            let mut steps_per_second = 0.0;
            if status.step > self.row.step || status.state() == RunState::Training {
                *seconds += interval.as_secs_f64();
                steps_per_second = *steps as f64 / *seconds;
            }
            status.seconds_left =
                budget.seconds_left(status.step, status.seconds, steps_per_second);
        }
        status
    }

    fn export(&self, trainer: &Trainer, status: &Status, latest_match: Option<&MatchSummary>) {
        let progress = &trainer.state.progress;
        counter!("outply_learner_steps_total").absolute(status.step);
        counter!("outply_groups_total").absolute(progress.groups);
        counter!("outply_flat_groups_total").absolute(progress.flat_groups);
        counter!("outply_stale_groups_total").absolute(progress.stale_groups);
        counter!("outply_rejected_groups_total").absolute(progress.rejected_groups);
        counter!("outply_skipped_steps_total").absolute(progress.skipped_steps);
        gauge!("outply_actors").set(self.workers.streams(Role::Actor));
        gauge!("outply_evaluators").set(status.connected(Role::Evaluator) as f64);
        gauge!("outply_unevaluated_checkpoints").set(status.unevaluated as f64);
        gauge!("outply_run_done_share").set(status.done);
        if let Some(latest) = latest_match {
            gauge!("outply_elo").set(latest.elo);
            gauge!("outply_elo_low").set(latest.elo_low);
            gauge!("outply_elo_high").set(latest.elo_high);
        }
    }
}
