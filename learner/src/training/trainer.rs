//! The training loop's body: get a batch from the present stage, take a step, then save and publish.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use outply_run::Error;
use outply_run::store::{Phase, Worker};

use crate::Config;
use crate::objective::Metrics;
use crate::shared::dispatcher::Dispatcher;
use crate::shared::publisher::{Snapshot, SnapshotPace};
use crate::training::budget::Budget;
use crate::training::checkpoints::Checkpoints;
use crate::training::clock::Clock;
use crate::training::held_out::HeldOut;
use crate::training::inference::InferenceServer;
use crate::training::meter::Meter;
use crate::training::network::Encoded;
use crate::training::plan::Plan;
use crate::training::source::{Context, Counts};
use crate::training::stage::{AnyBatch, Stage};
use crate::training::state::State;

/// This many steps in a row with a loss that is not finite end the run.
const MAX_SKIPPED_STREAK: u32 = 100;
/// While training, this many held-out examples are measured at each interval. The end measures them all.
const VALIDATION_SIZE: usize = 1024;
const VALIDATION_INTERVAL: Duration = Duration::from_secs(15);

/// What the source gave when it was asked for a batch.
struct Fetched {
    batch: Result<Option<AnyBatch<'static>>, Error>,
    counts: Counts,
    /// The batch's first pass, if it has been encoded.
    inputs: Option<Encoded>,
    waited: Duration,
    /// Whether any data came, even if not enough for a batch.
    has_data: bool,
}

pub struct Trainer {
    pub config: Config,
    pub budget: Budget,
    clock: Clock,
    pub state: State,
    pub meter: Meter,
    pub checkpoints: Checkpoints,
    inference: InferenceServer,
    pub held_out: Option<HeldOut>,
    /// The present stage, and those after it. The last is never removed.
    stages: VecDeque<Stage>,
    prefetched: Option<Fetched>,
    dispatcher: Arc<Dispatcher>,
    snapshot_pace: SnapshotPace,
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
        inference: InferenceServer,
    ) -> Self {
        let mut trainer = Self {
            budget: Budget::new(&config, plan.last_step),
            clock: Clock::default(),
            snapshot_pace: SnapshotPace::new(&config),
            config,
            state,
            meter: Meter::new(),
            checkpoints,
            inference,
            held_out: None,
            stages: plan.stages.into(),
            prefetched: None,
            dispatcher,
            skipped_streak: 0,
            last_validation: Instant::now(),
        };
        trainer.drop_finished_stage();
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

    /// Answers the workers that wait for logits. Then takes one train step, if the stage's source has a batch
    /// within a short wait.
    ///
    /// If the source fails, the last step is saved first.
    pub fn step(&mut self) -> Result<(), Error> {
        let began = Instant::now();
        self.inference.answer(&*self.state.network, self.state.step, &mut self.meter)?;
        let Fetched { batch, counts, inputs, waited, has_data } =
            self.prefetched.take().unwrap_or_else(|| self.fetch());
        counts.add_to(&mut self.state.progress);
        if has_data || matches!(batch, Ok(Some(_))) {
            self.state.progress.seconds += self.clock.beat(Instant::now());
        }
        if let Some(batch) = batch.or_else(|error| self.save().and(Err(error)))? {
            let progress = &mut self.state.progress;
            progress.phase_began.get_or_insert(progress.seconds);
            let rate = self.stages[0].schedule.learning_rate(self.stage_done());
            let means = self.state.begin_step(&*batch, inputs)?;
            // At lag 0 the next batch cannot exist yet, and what has arrived by now is a matter of timing.
            let Config { grpo, deterministic, .. } = &self.config;
            if self.state.network.is_asynchronous() && grpo.max_lag > 0 && !deterministic {
                self.prefetched = Some(self.prefetch());
            }
            match self.state.finish_step(means, rate)? {
                Some(metrics) => self.after_step(metrics)?,
                None => self.count_skipped_step()?,
            }
        }
        self.meter.busy(began.elapsed().saturating_sub(waited));
        Ok(())
    }

    /// Answers workers, and takes no step. It waits at most `patience` for the first.
    pub fn serve(&mut self, patience: Duration) -> Result<(), Error> {
        self.inference.wait(patience);
        self.inference.answer(&*self.state.network, self.state.step, &mut self.meter)
    }

    fn fetch(&mut self) -> Fetched {
        let mut context =
            Context::new(self.state.step, &self.state.progress, &mut self.meter, &self.dispatcher);
        context.inference = Some(&self.inference.requests);
        let batch = self.stages[0].batches.next(&mut context);
        let Context { counts, waited, received, .. } = context;
        Fetched { batch, counts, inputs: None, waited, has_data: received > 0 }
    }

    /// While the device computes a step, makes and encodes the next one's batch from what has arrived.
    fn prefetch(&mut self) -> Fetched {
        let mut context = Context::new(
            self.state.step + 1,
            &self.state.progress,
            &mut self.meter,
            &self.dispatcher,
        );
        context.patience = Duration::ZERO;
        let batch = loop {
            let received = context.received;
            match self.stages[0].batches.next(&mut context) {
                Ok(None) if context.received > received => {}
                batch => break batch,
            }
        };
        let inputs = batch.iter().flatten().next().map(|batch| self.state.prefetch(&**batch));
        Fetched {
            batch,
            counts: context.counts,
            inputs,
            waited: Duration::ZERO,
            has_data: context.received > 0,
        }
    }

    fn after_step(&mut self, metrics: Metrics) -> Result<(), Error> {
        self.skipped_streak = 0;
        for (name, value) in metrics {
            self.meter.add(name, value);
        }
        if self.last_validation.elapsed() >= VALIDATION_INTERVAL {
            self.validate(VALIDATION_SIZE)?;
        }
        if self.awaits_reference() && self.stage_done() >= 1.0 {
            return self.freeze_reference();
        }
        if self.passes_milestone() | self.checkpoints.is_due(&self.state) {
            self.save()?;
        }
        if self.snapshot_pace.is_due(self.state.step, Instant::now()) {
            self.publish();
        }
        self.dispatcher.set_step(self.state.step);
        Ok(())
    }

    /// Counts the milestones that now lie behind, and says whether there is a new one.
    fn passes_milestone(&mut self) -> bool {
        let passed = self.config.milestones_passed(self.stage_done());
        let progress = &mut self.state.progress;
        let is_new = progress.reference.is_some() && passed > progress.milestones;
        if is_new {
            progress.milestones = passed;
        }
        is_new
    }

    fn count_skipped_step(&mut self) -> Result<(), Error> {
        self.state.progress.skipped_steps += 1;
        self.skipped_streak += 1;
        if self.skipped_streak < MAX_SKIPPED_STREAK {
            return Ok(());
        }
        Err(Error::Failed(format!(
            "the loss was not finite in {MAX_SKIPPED_STREAK} steps in a row; lower the learning rate, and \
             repeat the command to go on from the last checkpoint"
        )))
    }

    fn stage_done(&self) -> f64 {
        self.budget.stage_done(self.stages[0].schedule.share, self.state.step, &self.state.progress)
    }

    /// Offers the present weights to the actors, if the stage uses any.
    pub fn publish(&mut self) {
        let Some(rollouts) = self.stages[0].batches.rollouts(self.stage_done()) else { return };
        let (began, step) = (Instant::now(), self.state.step);
        let weights = (!self.config.serves_every_actor()).then(|| self.state.network.weights());
        let snapshot = weights.flatten().map(|weights| Arc::new(Snapshot::new(step, weights)));
        self.dispatcher.set_step(step);
        self.dispatcher.publish(rollouts, snapshot);
        self.snapshot_pace.note_snapshot(step, began, began.elapsed());
        self.meter.count("learner_publish_share", began.elapsed().as_secs_f64());
    }

    pub fn save(&mut self) -> Result<(), Error> {
        self.checkpoints.save(&self.state, self.stages[0].phase)
    }

    /// After a user's class has failed, saves what it has learnt if that is sound, and tells the user which.
    pub fn save_after(&mut self, error: Error) -> Error {
        let Error::Class(failure) = &error else { return error };
        let step = self.state.step;
        let kept = match (step > 0).then(|| self.save()) {
            None => "No step had been taken".into(),
            Some(Ok(())) => format!("The run is saved at step {step}"),
            Some(Err(why)) if why.to_string() == failure.0 => "Its latest steps are lost".into(),
            Some(Err(why)) => format!("Its latest steps are lost: {why}"),
        };
        Error::Failed(format!("{failure}\n{kept}. Mend the class, and repeat the command to go on"))
    }

    /// Makes the present weights the reference, and moves on to the next stage if there is one.
    pub fn freeze_reference(&mut self) -> Result<(), Error> {
        self.state.freeze()?;
        tracing::info!("checkpoint {} is the reference", self.state.step);
        self.save()?;
        self.drop_finished_stage();
        self.prefetched = None;
        self.publish();
        Ok(())
    }

    fn drop_finished_stage(&mut self) {
        let is_finished = self.stages.len() > 1 && !self.awaits_reference();
        self.stages.pop_front_if(|_| is_finished);
    }

    /// The metrics since the last reading.
    ///
    /// The loss sees no flat group, yet those are where a policy has collapsed. So a sample of them is
    /// measured here, and takes its share of the KL.
    pub fn read_metrics(&mut self, workers: &[Worker]) -> BTreeMap<String, f64> {
        let (mut values, flat) = (self.meter.read(workers), self.stages[0].batches.take_flat());
        let share = values.get("flat_share").copied().filter(|_| flat.len() > 0);
        if let Some((kl, share)) = values.get_mut("kl").zip(share) {
            // A class that fails here does so again in the next step, which reports it.
            let measured = self.state.measure(&*flat, flat.len()).unwrap_or_default();
            if let Some((_, of_flat)) =
                measured.iter().find(|(name, kl)| *name == "kl" && kl.is_finite())
            {
                *kl += share * (of_flat - *kl);
            }
        }
        values
    }

    /// Measures about `most` of the stage's held-out examples, if it has any.
    pub fn validate(&mut self, most: usize) -> Result<(), Error> {
        self.last_validation = Instant::now();
        let Some(set) = self.stages[0].batches.validation_set() else { return Ok(()) };
        let held_out = HeldOut::measure(&self.state, set, most)?;
        for (name, &value) in &held_out.all.figures {
            self.meter.set(format!("held_out_{name}"), value);
        }
        self.meter.set("held_out_examples", held_out.all.examples as f64);
        self.held_out = Some(held_out);
        Ok(())
    }
}
