//! A learner from start to end: train, wait for the last matches, and sum up.

mod open;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use outply_rating::MatchSummary;
use outply_run::Error;
use outply_run::store::{Activity, Endpoints, Role, Run, Writer};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

pub use self::open::Models;
use crate::serving::{self, Backend};
use crate::shared::sync::POLL_INTERVAL;
use crate::training::reporter::{Report, Reporter};
use crate::training::state::State;
use crate::training::trainer::Trainer;
use crate::{HeldOut, Listener};

/// How long workers get to read that the run is over.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// How a run ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    /// The run directory.
    pub run: PathBuf,
    /// Optimiser steps, the warm start's included.
    pub steps: u64,
    /// Groups trained on, plus flat ones.
    pub groups: u64,
    /// Groups whose rewards were all equal.
    pub flat_groups: u64,
    /// Groups dropped for their age.
    pub stale_groups: u64,
    /// Groups that failed the learner's checks, for example by holding an illegal move.
    pub rejected_groups: u64,
    /// The step of the reference.
    pub reference: Option<u64>,
    /// The step of the best checkpoint, if any has been evaluated.
    pub best: Option<u64>,
    /// The final match: `best` against the reference.
    #[serde(rename = "match")]
    pub final_match: Option<MatchSummary>,
    /// The last trained checkpoint against the reference, whether or not it is `best`.
    #[serde(default)]
    pub latest_match: Option<MatchSummary>,
    /// Whether it was stopped early.
    pub interrupted: bool,
    /// How the last weights do on examples that were kept from training.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HeldOut>,
}

/// A run, locked and ready to train.
pub struct Learner {
    writer: Arc<Writer>,
    backend: Backend,
    trainer: Trainer,
}

impl Learner {
    /// The run directory, to read.
    pub fn directory(&self) -> &Run {
        self.writer.run()
    }

    /// Serves and trains until the budget is spent and the last matches are played, or `stop` is cancelled.
    /// Either way the last step is saved. `observer` is called about once a second.
    pub fn run(
        mut self,
        listener: Listener,
        endpoints: &Endpoints,
        stop: &CancellationToken,
        observer: &mut dyn FnMut(&Report),
    ) -> Result<Summary, Error> {
        let (writer, backend) = (self.writer.clone(), self.backend.clone());
        let (workers, evaluations) = (&backend.workers, &backend.evaluations);
        let mut reporter =
            Reporter::new(&writer, workers, evaluations, &self.trainer, stop, observer);
        self.trainer.publish();
        if self.trainer.is_done() || !self.trainer.needs_actors() {
            backend.dispatcher.finished.cancel();
        }
        let server = serving::start(listener, &backend, writer.run())?;
        reporter.report(&mut self.trainer, Activity::Training)?;
        writer.announce(endpoints)?;
        tracing::info!(
            "training on {}; workers connect to {}",
            self.trainer.state.network.describe(),
            endpoints.grpc
        );

        let trained = self.train(stop, &mut reporter);
        if let Some(recorder) = &backend.recorder {
            recorder.finish();
        }
        let ending = trained.and_then(|()| self.evaluate(stop, &mut reporter));
        let ending = ending.map_err(|error| self.trainer.save_after(error));
        let last =
            reporter.report(&mut self.trainer, *ending.as_ref().unwrap_or(&Activity::Stopped));
        writer.withdraw();
        server.shutdown_background();
        let interrupted = ending? == Activity::Stopped;
        last.map(|()| self.summary(interrupted))
    }

    /// Serves actors, checks their groups and throws them away, to measure everything but the steps.
    /// `go_on` is told at each `interval` how many groups have passed.
    pub fn discard(
        mut self,
        listener: Listener,
        interval: Duration,
        mut go_on: impl FnMut(u64) -> bool,
    ) -> Result<(), Error> {
        self.trainer.publish();
        let server = serving::start(listener, &self.backend, self.writer.run())?;
        let (dispatcher, mut taken) = (&self.backend.dispatcher, 0);
        while go_on(taken) {
            let deadline = Instant::now() + interval;
            while Instant::now() < deadline {
                dispatcher.release()?;
                if let Ok(mut delivery) = dispatcher.deliveries.recv_deadline(deadline) {
                    dispatcher.begin_training(&mut delivery);
                    taken += delivery.groups.len() as u64;
                }
            }
        }
        server.shutdown_background();
        self.backend.failure.check()
    }

    fn train(&mut self, stop: &CancellationToken, reporter: &mut Reporter) -> Result<(), Error> {
        let trainer = &mut self.trainer;
        while !trainer.is_done() && !stop.is_cancelled() {
            trainer.step()?;
            if let Err(error) = self.backend.failure.check() {
                return trainer.save().and(Err(error));
            }
            // A checkpoint that was spared for a match can go as soon as the match is over.
            trainer.checkpoints.remove_old()?;
            reporter.report_if_due(trainer, Activity::Training)?;
        }
        if trainer.is_done() {
            self.backend.dispatcher.finished.cancel();
        }
        let awaits_reference = trainer.awaits_reference();
        trainer.validate(usize::MAX)?;
        reporter.report(trainer, Activity::Training)?;
        match (trainer.is_done(), trainer.state.step) {
            (true, 0) => Err(Error::Failed(
                "the time ran out before the first step; give more --minutes".into(),
            )),
            (false, 0) => Ok(()),
            (true, _) if awaits_reference => trainer.freeze_reference(),
            _ => trainer.save(),
        }
    }

    /// Waits for the last matches, for as long as an evaluator is working on them.
    fn evaluate(
        &mut self,
        stop: &CancellationToken,
        reporter: &mut Reporter,
    ) -> Result<Activity, Error> {
        if !self.trainer.is_done() {
            return Ok(Activity::Stopped);
        }
        self.backend.evaluations.begin_closing();
        let patience = Duration::from_secs_f64(self.trainer.config.evaluation.wait_seconds);
        let mut last_lease_seen = Instant::now();
        while !self.backend.evaluations.is_done() {
            self.trainer.serve(POLL_INTERVAL)?;
            self.backend.failure.check()?;
            self.trainer.checkpoints.remove_old()?;
            reporter.report_if_due(&mut self.trainer, Activity::Evaluating)?;
            if stop.is_cancelled() {
                return Ok(Activity::Stopped);
            } else if self.backend.evaluations.has_live_lease() {
                last_lease_seen = Instant::now();
            } else if last_lease_seen.elapsed() > patience + POLL_INTERVAL {
                let (what, remedy) = if self.backend.evaluations.has_lease() {
                    ("no evaluator made progress in", "with a higher evaluation.lease_seconds")
                } else {
                    ("no evaluator came for", "and start `outply evaluator`")
                };
                tracing::warn!(
                    "{what} the last matches; to play them, repeat this command {remedy}"
                );
                if patience.is_zero() {
                    break;
                }
                return Ok(Activity::Stopped);
            }
        }
        self.backend.evaluations.close();
        self.trainer.checkpoints.remove_old()?;
        let closed = Instant::now();
        let streams = || {
            self.backend.workers.streams(Role::Actor)
                + self.backend.workers.streams(Role::Evaluator)
        };
        while streams() > 0 && closed.elapsed() < SHUTDOWN_GRACE {
            self.trainer.serve(POLL_INTERVAL / 5)?;
        }
        Ok(Activity::Finished)
    }

    fn summary(&self, interrupted: bool) -> Summary {
        let State { step, progress, .. } = &self.trainer.state;
        let (best, final_match) =
            self.backend.evaluations.best().map(|(best, played)| (best.step, played)).unzip();
        Summary {
            run: self.writer.run().root().into(),
            steps: *step,
            groups: progress.groups,
            flat_groups: progress.flat_groups,
            stale_groups: progress.stale_groups,
            rejected_groups: progress.rejected_groups,
            reference: progress.reference,
            best,
            final_match: final_match.flatten(),
            latest_match: self.backend.evaluations.match_of_last(),
            interrupted,
            held_out: self.trainer.held_out.clone(),
        }
    }
}
