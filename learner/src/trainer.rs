//! Turns deliveries and batches into steps, and steps into weights and checkpoints.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use outply_store::{Phase, GroupSamples};

use crate::budget::Budget;
use crate::course::Course;
use crate::gathering::Gathering;
use crate::held_out::{HeldOut, Slice};
use crate::hub::{Delivery, Hub, Notice};
use crate::memory::Memory;
use crate::meter::Meter;
use crate::objective::grpo::{GroupExample, Grpo};
use crate::objective::warm_start::WarmStart;
use crate::objective::{Batch, Figures};
use crate::optimizer::schedule;
use crate::referee::Referee;
use crate::replay::ReplayBuffer;
use crate::state::State;
use crate::{Config, LearnerError, Method, showing};

const MAX_SKIPPED_RUN: u32 = 100;
/// While training, this many held-out examples are measured this often. The end measures them all.
const GLIMPSE: (usize, Duration) = (1024, Duration::from_secs(15));

pub enum Work {
    Delivery(Delivery),
    /// Nothing has arrived, but the warm start's memory holds enough for a step.
    Replay,
    Batch(Box<dyn Batch>),
}

pub struct Trainer {
    pub config: Config,
    pub budget: Budget,
    pub state: State,
    pub meter: Meter,
    /// Some groups of a step, whenever the last have been taken.
    pub shown: Option<GroupSamples>,
    pub held_out: Option<HeldOut>,
    /// The data of a method that learns from files.
    course: Option<Course>,
    hub: Arc<Hub>,
    referee: Arc<Referee>,
    groups: Gathering,
    replay: ReplayBuffer<GroupExample>,
    surveys: Memory,
    skipped_run: u32,
    last_save: Instant,
    last_validation: Instant,
}

impl Trainer {
    pub fn new(
        config: Config,
        state: State,
        course: Option<Course>,
        hub: Arc<Hub>,
        referee: Arc<Referee>,
    ) -> Self {
        Self {
            budget: Budget::new(&config, course.as_ref().and_then(|course| course.most_steps)),
            groups: Gathering::new(&config),
            replay: ReplayBuffer::new(&config),
            surveys: Memory::new(&config),
            config,
            state,
            meter: Meter::new(),
            shown: None,
            held_out: None,
            course,
            hub,
            referee,
            skipped_run: 0,
            last_save: Instant::now(),
            last_validation: Instant::now(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.budget.is_spent(self.state.step, self.state.progress.seconds)
    }

    /// Whether what is now being trained will be frozen as the reference.
    pub fn awaits_reference(&self) -> bool {
        self.state.progress.reference.is_none() && self.config.method != Method::RewardModel
    }

    /// Offers the present weights to the actors. A run that learns from files sends them home.
    pub fn publish(&self) {
        if self.course.is_some() {
            return self.hub.notice.send_modify(|notice| notice.finished = true);
        }
        let done = self.budget.phase_done(self.state.step, &self.state.progress);
        self.hub.notice.send_replace(Notice {
            group_depth: self.config.group_depth(done),
            version: self.state.step,
            weights: outply_proto::split(self.state.model_file()).into(),
            surveys: self.state.phase() == Phase::WarmStart,
            finished: self.is_done(),
        });
    }

    /// Saves a checkpoint, unless this step has one.
    pub fn save(&mut self) -> Result<(), LearnerError> {
        self.last_save = Instant::now();
        if self.state.is_saved() {
            return Ok(());
        }
        self.state.progress.rejected_groups += self.hub.take_rejected();
        self.state.save(&self.config, self.hub.engine(), &self.referee)
    }

    /// Makes the present weights the reference.
    pub fn freeze(&mut self) -> Result<(), LearnerError> {
        // A checkpoint is never rewritten, so the reference of an already saved step takes the next.
        self.state.step += u64::from(self.state.is_saved());
        self.state.freeze(&self.config);
        self.surveys.forget();
        tracing::info!("checkpoint {} is the reference", self.state.step);
        self.save()
    }

    pub fn wait_for_work(
        &self,
        queue: &Receiver<Delivery>,
        patience: Duration,
    ) -> Result<Option<Work>, LearnerError> {
        Ok(match &self.course {
            Some(course) => course.next(patience)?.map(Work::Batch),
            None if self.surveys.can_replay() => {
                Some(queue.try_recv().map_or(Work::Replay, Work::Delivery))
            }
            None => queue.recv_timeout(patience).ok().map(Work::Delivery),
        })
    }

    pub fn work(&mut self, work: Work) -> Result<(), LearnerError> {
        let clock = Instant::now();
        match work {
            Work::Delivery(delivery) => self.take(delivery)?,
            Work::Replay => self.warm_step()?,
            Work::Batch(batch) => self.study(&*batch)?,
        }
        self.meter.busy(clock.elapsed());
        Ok(())
    }

    /// Measures about `most` of the held-out examples, if the method has any.
    pub fn validate(&mut self, most: usize) {
        if self.config.method == Method::Grpo {
            return;
        }
        let surveys = self.surveys.held_out().map(|lessons| Slice::new("all", WarmStart, lessons));
        let (slices, dropped) = match &self.course {
            Some(course) => (&course.held_out[..], course.dropped()),
            None => (surveys.as_slice(), Default::default()),
        };
        let held_out = HeldOut::measure(&self.state, slices, most, dropped);
        for (name, &value) in &held_out.all.figures {
            self.meter.add(format!("held_out_{name}"), value);
        }
        (self.held_out, self.last_validation) = (Some(held_out), Instant::now());
    }

    /// Trains on as much as has arrived. The delivery's permits are held until the new weights are out,
    /// so that the next order is played with them.
    fn take(&mut self, mut delivery: Delivery) -> Result<(), LearnerError> {
        if self.state.phase() == Phase::WarmStart {
            self.surveys.add(std::mem::take(&mut delivery.surveys));
            while self.surveys.has_fresh_batch() && !self.is_done() {
                self.warm_step()?;
            }
            return Ok(());
        }
        for &lost in &delivery.model_centipawns_lost {
            self.meter.add("model_centipawns_lost", lost.into());
        }
        for lesson in delivery.groups.drain(..) {
            self.groups.admit(lesson, &mut self.state, &mut self.meter)?;
            if self.groups.is_ready() && !self.is_done() {
                self.grpo_steps()?;
            }
        }
        Ok(())
    }

    /// Takes a step, at the share of the `peak` learning rate that the schedule gives.
    fn descend(&mut self, batch: &dyn Batch, peak: f64) -> Option<Figures> {
        let progress = &mut self.state.progress;
        progress.phase_began.get_or_insert(progress.seconds);
        let rate = peak * schedule(self.budget.phase_done(self.state.step, progress));
        self.state.descend(batch, rate)
    }

    fn study(&mut self, batch: &dyn Batch) -> Result<(), LearnerError> {
        let peak = self.course.as_ref().expect("batches come from a course").learning_rate;
        let figures = self.descend(batch, peak);
        self.state.progress.examples += batch.len() as u64;
        self.meter.count("positions_per_second", batch.len() as f64);
        self.after_step(figures)
    }

    fn warm_step(&mut self) -> Result<(), LearnerError> {
        let (lessons, fresh) = self.surveys.draw();
        self.state.progress.warm_start_positions += fresh as u64;
        self.meter.count("positions_per_second", lessons.len() as f64);
        self.meter.add("fresh_share", fresh as f64 / lessons.len() as f64);
        let figures = self.descend(&(WarmStart, lessons), self.config.warm_start.learning_rate);
        self.after_step(figures)
    }

    /// A step on the groups that have just arrived, and then the steps on earlier ones that are due.
    fn grpo_steps(&mut self) -> Result<(), LearnerError> {
        let lessons = self.groups.take(&mut self.state, &mut self.meter);
        let examples = lessons.iter().map(|lesson| lesson.example.clone()).collect();
        let (grpo, peak) = (Grpo::of(&self.config), self.config.grpo.learning_rate);
        let figures = self.descend(&(grpo, examples), peak);
        self.groups.account_for(self.state.step, &lessons);
        self.shown.get_or_insert_with(|| showing::groups(self.state.step, &lessons));
        self.replay.add(lessons.into_iter().map(|lesson| lesson.example).collect());
        self.after_step(figures)?;
        while !self.is_done()
            && let Some(examples) = self.replay.next_batch()
        {
            let figures = self.descend(&(grpo, examples), peak);
            self.after_step(figures)?;
        }
        Ok(())
    }

    fn after_step(&mut self, figures: Option<Figures>) -> Result<(), LearnerError> {
        let Some(figures) = figures else { return self.skip() };
        self.skipped_run = 0;
        for (name, value) in figures {
            self.meter.add(name, value);
        }
        if self.last_validation.elapsed() >= GLIMPSE.1 {
            self.validate(GLIMPSE.0);
        }
        let (step, every) = (self.state.step, &self.config.checkpoint);
        let is_frozen_now =
            self.awaits_reference() && self.budget.phase_done(step, &self.state.progress) >= 1.0;
        let steps_in_phase = step - self.state.progress.reference.unwrap_or(0);
        if is_frozen_now {
            self.freeze()?;
        } else if steps_in_phase.is_multiple_of(every.every_steps)
            || self.last_save.elapsed().as_secs_f64() >= 60.0 * every.every_minutes
        {
            self.save()?;
        }
        if is_frozen_now || step.is_multiple_of(self.config.grpo.publish_every_steps) {
            self.publish();
        }
        Ok(())
    }

    fn skip(&mut self) -> Result<(), LearnerError> {
        self.state.progress.skipped_steps += 1;
        self.skipped_run += 1;
        if self.skipped_run < MAX_SKIPPED_RUN {
            return Ok(());
        }
        Err(LearnerError::Stuck(format!(
            "the loss was not finite in {MAX_SKIPPED_RUN} steps in a row; lower the learning rate, and \
             repeat the command to go on from the last checkpoint"
        )))
    }
}
