//! The training loop's body: get a batch from the present stage, take a step, then save and publish.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use outply_store::Phase;

use crate::budget::Budget;
use crate::checkpoints::Checkpoints;
use crate::dispatcher::{Dispatcher, PolicySnapshot};
use crate::held_out::HeldOut;
use crate::meter::Meter;
use crate::objective::Metrics;
use crate::plan::Plan;
use crate::source::Context;
use crate::stage::Stage;
use crate::state::State;
use crate::{Config, LearnerError};

/// This many steps in a row with a loss that is not finite end the run.
const MAX_SKIPPED_STREAK: u32 = 100;
/// While training, this many held-out examples are measured at each interval. The end measures them all.
const VALIDATION_SIZE: usize = 1024;
const VALIDATION_INTERVAL: Duration = Duration::from_secs(15);

pub struct Trainer {
    pub config: Config,
    pub budget: Budget,
    pub state: State,
    pub meter: Meter,
    pub checkpoints: Checkpoints,
    pub held_out: Option<HeldOut>,
    /// The present stage, and those after it. The last is never removed.
    stages: VecDeque<Stage>,
    dispatcher: Arc<Dispatcher>,
    skipped_streak: u32,
    last_validation: Instant,
}

impl Trainer {
    pub fn new(
        config: Config,
        plan: Plan,
        state: State,
        checkpoints: Checkpoints,
        dispatcher: Arc<Dispatcher>,
    ) -> Self {
        let mut trainer = Self {
            budget: Budget::new(&config, plan.last_step, plan.plays_matches()),
            config,
            state,
            meter: Meter::new(),
            checkpoints,
            held_out: None,
            stages: plan.stages.into(),
            dispatcher,
            skipped_streak: 0,
            last_validation: Instant::now(),
        };
        trainer.take_finished_stage();
        trainer
    }

    pub fn phase(&self) -> Phase {
        self.stages[0].phase
    }

    pub fn is_done(&self) -> bool {
        self.budget.is_spent(self.state.step, self.state.progress.seconds)
    }

    /// Whether what is now being trained will be frozen as the reference.
    pub fn awaits_reference(&self) -> bool {
        self.stages[0].makes_reference && self.state.progress.reference.is_none()
    }

    pub fn needs_actors(&self) -> bool {
        self.stages.iter().any(|stage| stage.batches.rollouts(0.0).is_some())
    }

    /// Takes one train step, if the stage's source has a batch within a short wait. `clock` gives the
    /// seconds of the run's budget that have passed.
    ///
    /// If the source cannot read its data, the last step is saved first.
    pub fn step(&mut self, clock: impl Fn() -> f64) -> Result<(), LearnerError> {
        let (began, state, stage) = (Instant::now(), &mut self.state, &mut self.stages[0]);
        let mut context = Context {
            step: state.step,
            progress: &mut state.progress,
            meter: &mut self.meter,
            waited: Duration::ZERO,
        };
        let batch = stage.batches.next(&mut context);
        let waited = context.waited;
        state.progress.seconds = clock();

        let stepped = batch.map(|batch| {
            let batch = batch?;
            state.progress.phase_began.get_or_insert(state.progress.seconds);
            let done = self.budget.stage_done(stage.schedule.share, state.step, &state.progress);
            Some(state.train_step(&*batch, stage.schedule.learning_rate(done)))
        });
        match stepped {
            Ok(Some(Some(metrics))) => self.after_step(metrics)?,
            Ok(Some(None)) => self.count_skipped_step()?,
            Ok(None) => {}
            // A collapsed policy is not saved, so that the run can resume from before the collapse.
            Err(error @ LearnerError::Stuck(_)) => return Err(error),
            Err(error) => return self.save().and(Err(error)),
        }
        self.meter.busy(began.elapsed() - waited);
        Ok(())
    }

    fn after_step(&mut self, metrics: Metrics) -> Result<(), LearnerError> {
        self.skipped_streak = 0;
        for (name, value) in metrics {
            self.meter.add(name, value);
        }
        if self.last_validation.elapsed() >= VALIDATION_INTERVAL {
            self.validate(VALIDATION_SIZE);
        }
        if self.awaits_reference() && self.stage_done() >= 1.0 {
            return self.freeze_reference();
        }
        if self.checkpoints.is_due(&self.state) {
            self.save()?;
        }
        if self.state.step.is_multiple_of(self.config.grpo.publish_every_steps) {
            self.publish();
        }
        Ok(())
    }

    fn count_skipped_step(&mut self) -> Result<(), LearnerError> {
        self.state.progress.skipped_steps += 1;
        self.skipped_streak += 1;
        if self.skipped_streak < MAX_SKIPPED_STREAK {
            return Ok(());
        }
        Err(LearnerError::Stuck(format!(
            "the loss was not finite in {MAX_SKIPPED_STREAK} steps in a row; lower the learning rate, and \
             repeat the command to go on from the last checkpoint"
        )))
    }

    fn stage_done(&self) -> f64 {
        self.budget.stage_done(self.stages[0].schedule.share, self.state.step, &self.state.progress)
    }

    /// Offers the present weights to the actors, if the stage uses any.
    pub fn publish(&self) {
        if let Some(rollouts) = self.stages[0].batches.rollouts(self.stage_done()) {
            let weights = outply_proto::split(self.state.model_file()).into();
            self.dispatcher.publish(PolicySnapshot { version: self.state.step, weights, rollouts });
        }
    }

    pub fn save(&mut self) -> Result<(), LearnerError> {
        Ok(self.checkpoints.save(&self.state, self.stages[0].phase)?)
    }

    /// Makes the present weights the reference, and moves on to the next stage if there is one.
    pub fn freeze_reference(&mut self) -> Result<(), LearnerError> {
        self.state.freeze(&self.config);
        tracing::info!("checkpoint {} is the reference", self.state.step);
        self.save()?;
        // Dropping the stage frees its permits, and so sends new rollout requests. It is kept until
        // after `publish`, so that those requests ask for the next stage's data.
        let _finished = self.take_finished_stage();
        self.publish();
        Ok(())
    }

    fn take_finished_stage(&mut self) -> Option<Stage> {
        let is_finished = self.stages.len() > 1 && !self.awaits_reference();
        self.stages.pop_front_if(|_| is_finished)
    }

    /// Measures about `most` of the stage's held-out examples, if it has any.
    pub fn validate(&mut self, most: usize) {
        self.last_validation = Instant::now();
        let Some(set) = self.stages[0].batches.validation_set() else { return };
        let held_out = HeldOut::measure(&self.state, set, most);
        for (name, &value) in &held_out.all.figures {
            self.meter.add(format!("held_out_{name}"), value);
        }
        self.held_out = Some(held_out);
    }
}
