//! Tells the run directory, Prometheus and the caller how training goes.

use std::time::{Duration, Instant};

use metrics::{counter, gauge};
use outply_rating::MatchSummary;
use outply_store::{Activity, FORMAT, Progress, Role, Row, Status, Writer};

use crate::LearnerError;
use crate::hub::Hub;
use crate::referee::Referee;
use crate::trainer::Trainer;

const EVERY: Duration = Duration::from_secs(1);
/// Often enough to be current, seldom enough to be read.
const SHOW_GROUPS_EVERY: Duration = Duration::from_secs(10);

/// How training goes.
#[non_exhaustive]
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
    hub: &'a Hub,
    referee: &'a Referee,
    observer: &'a mut dyn FnMut(&Report),
    row: Row,
    reported: Instant,
    showed_groups: Option<Instant>,
    /// When this process began, and how much of the run was done by then.
    began: (Instant, f64),
}

impl<'a> Reporter<'a> {
    pub fn new(
        writer: &'a Writer,
        hub: &'a Hub,
        referee: &'a Referee,
        trainer: &Trainer,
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
        let (state, now) = (&trainer.state, Instant::now());
        let row = Row { step: state.step, phase: state.phase(), ..Row::default() };
        let began = (now, trainer.budget.done(state.step, state.progress.seconds));
        Self { writer, hub, referee, observer, row, reported: now, showed_groups: None, began }
    }

    /// The end of the warm start is reported at once, so that no row mixes the two phases.
    pub fn report_if_due(
        &mut self,
        trainer: &mut Trainer,
        activity: Activity,
    ) -> Result<(), LearnerError> {
        if self.reported.elapsed() < EVERY && self.row.phase == trainer.state.phase() {
            return Ok(());
        }
        self.report(trainer, activity)
    }

    pub fn report(
        &mut self,
        trainer: &mut Trainer,
        activity: Activity,
    ) -> Result<(), LearnerError> {
        self.reported = Instant::now();
        trainer.state.progress.rejected_groups += self.hub.take_rejected();
        let status = self.status(trainer, activity);
        if status.step > self.row.step || trainer.meter.has("held_out_loss") {
            let values = trainer.meter.read(&status.workers);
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
        self.row.phase = status.phase;
        self.writer.show(&status)?;
        if self.showed_groups.is_none_or(|last| last.elapsed() > SHOW_GROUPS_EVERY)
            && let Some(groups) = trainer.shown.take()
        {
            self.writer.show(&groups)?;
            self.showed_groups = Some(Instant::now());
        }
        let latest_match = self.referee.latest_match();
        self.export(trainer, &status, latest_match.as_ref());
        (self.observer)(&Report {
            status: &status,
            progress: &trainer.state.progress,
            row: &self.row,
            latest_match: latest_match.as_ref(),
        });
        Ok(())
    }

    fn status(&self, Trainer { state, budget, .. }: &Trainer, activity: Activity) -> Status {
        let done = if activity == Activity::Finished {
            1.0
        } else {
            budget.done(state.step, state.progress.seconds)
        };
        let (began, done_before) = self.began;
        let left = began.elapsed().as_secs_f64() * (1.0 - done) / (done - done_before);
        Status {
            format: FORMAT,
            activity,
            phase: state.phase(),
            step: state.step,
            seconds: state.progress.seconds,
            done,
            seconds_left: (activity == Activity::Training && left.is_finite()).then_some(left),
            unevaluated: self.referee.unevaluated(),
            workers: self.hub.roster.workers(),
        }
    }

    fn export(&self, trainer: &Trainer, status: &Status, latest_match: Option<&MatchSummary>) {
        let progress = &trainer.state.progress;
        counter!("outply_learner_steps_total").absolute(status.step);
        counter!("outply_groups_total").absolute(progress.groups);
        counter!("outply_flat_groups_total").absolute(progress.flat_groups);
        counter!("outply_stale_groups_total").absolute(progress.stale_groups);
        counter!("outply_rejected_groups_total").absolute(progress.rejected_groups);
        counter!("outply_skipped_steps_total").absolute(progress.skipped_steps);
        let connected = |role| {
            status.workers.iter().filter(|each| each.role == role && each.streams > 0).count()
        };
        gauge!("outply_actors").set(self.hub.roster.streams(Role::Actor));
        gauge!("outply_evaluators").set(connected(Role::Evaluator) as f64);
        gauge!("outply_unevaluated_checkpoints").set(status.unevaluated as f64);
        gauge!("outply_run_done_share").set(status.done);
        if let Some(latest) = latest_match {
            gauge!("outply_elo").set(latest.elo);
            gauge!("outply_elo_low").set(latest.elo_low);
            gauge!("outply_elo_high").set(latest.elo_high);
        }
    }
}
