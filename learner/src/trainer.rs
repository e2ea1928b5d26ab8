//! Turns deliveries into steps, and steps into weights and checkpoints.

use std::sync::Arc;
use std::time::Instant;

use outply_model::Inputs;
use outply_store::{Phase, ShownGroups};

use crate::budget::Budget;
use crate::hub::{Delivery, Hub, Notice};
use crate::lesson::{self, GroupId, GroupLesson, SurveyLesson};
use crate::meter::Meter;
use crate::objective::{grpo, warm_start};
use crate::optimizer::schedule;
use crate::referee::Referee;
use crate::state::State;
use crate::{Config, LearnerError, showing};

/// A step goes ahead with the groups it has once this many steps' worth have been flat or stale.
const PATIENCE_STEPS: usize = 16;
/// This many flat groups in a row mean that the policy can learn nothing more.
const MAX_FLAT_RUN: usize = 20_000;
const MAX_SKIPPED_RUN: u32 = 100;

pub struct Trainer {
    pub config: Config,
    pub budget: Budget,
    pub state: State,
    pub meter: Meter,
    /// Some groups of a step, whenever the last have been taken.
    pub shown: Option<ShownGroups>,
    hub: Arc<Hub>,
    referee: Arc<Referee>,
    groups: Vec<GroupLesson>,
    surveys: Vec<SurveyLesson>,
    /// The flat and the stale groups since the last step.
    dropped: Vec<GroupId>,
    flat_run: usize,
    skipped_run: u32,
    last_save: Instant,
}

impl Trainer {
    pub fn new(config: Config, state: State, hub: Arc<Hub>, referee: Arc<Referee>) -> Self {
        Self {
            budget: Budget::new(&config),
            config,
            state,
            meter: Meter::new(),
            shown: None,
            hub,
            referee,
            groups: Vec::new(),
            surveys: Vec::new(),
            dropped: Vec::new(),
            flat_run: 0,
            skipped_run: 0,
            last_save: Instant::now(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.budget.is_spent(self.state.step, self.state.progress.seconds)
    }

    /// Offers the present weights to the actors.
    pub fn publish(&self) {
        self.hub.notice.send_replace(Notice {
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

    /// Ends the warm start.
    pub fn freeze(&mut self) -> Result<(), LearnerError> {
        // A checkpoint is never rewritten, so the reference of an already saved step takes the next.
        self.state.step += u64::from(self.state.is_saved());
        self.state.freeze(&self.config);
        self.surveys.clear();
        tracing::info!("checkpoint {} is the reference", self.state.step);
        self.save()
    }

    /// Trains on as much as has arrived. The delivery's permits are held until the new weights are out,
    /// so that the next order is played with them.
    pub fn take(&mut self, mut delivery: Delivery) -> Result<(), LearnerError> {
        if self.state.phase() == Phase::WarmStart {
            self.surveys.append(&mut delivery.surveys);
            let wanted = self.config.warm_start.positions_per_step;
            while self.surveys.len() >= wanted && !self.is_done() {
                self.warm_step(wanted)?;
            }
            return Ok(());
        }
        for lesson in delivery.groups.drain(..) {
            self.admit(lesson)?;
            let wanted = self.config.grpo.groups_per_step;
            let is_tired = self.dropped.len() >= PATIENCE_STEPS * wanted && !self.groups.is_empty();
            if (self.groups.len() >= wanted || is_tired) && !self.is_done() {
                self.grpo_step()?;
            }
        }
        Ok(())
    }

    fn admit(&mut self, lesson: GroupLesson) -> Result<(), LearnerError> {
        let progress = &mut self.state.progress;
        let is_stale = self.state.step - lesson.version > self.config.grpo.max_lag;
        self.meter.add("stale_share", f64::from(is_stale));
        if is_stale {
            progress.stale_groups += 1;
            self.dropped.push(lesson.id);
            return Ok(());
        }
        self.meter.see(&lesson);
        self.flat_run = if lesson.flat { self.flat_run + 1 } else { 0 };
        if lesson.flat && !self.config.grpo.keep_flat {
            progress.groups += 1;
            progress.flat_groups += 1;
            self.dropped.push(lesson.id);
        } else {
            self.groups.push(lesson);
        }
        if self.flat_run >= MAX_FLAT_RUN && !self.config.grpo.keep_flat {
            return Err(LearnerError::Stuck(format!(
                "the last {MAX_FLAT_RUN} groups were all flat, so nothing is left to learn from; raise \
                 play.temperature or grpo.beta, lower grpo.learning_rate, or check the reward's weights"
            )));
        }
        Ok(())
    }

    /// The learning rate of the next step.
    fn rate(&mut self, peak: f64) -> f64 {
        let progress = &mut self.state.progress;
        progress.phase_began.get_or_insert(progress.seconds);
        peak * schedule(self.budget.phase_done(self.state.step, progress))
    }

    fn warm_step(&mut self, count: usize) -> Result<(), LearnerError> {
        let lessons: Vec<SurveyLesson> = self.surveys.drain(..count).collect();
        let (rate, compute) = (self.rate(self.config.warm_start.learning_rate), self.state.compute);
        let figures = self.state.descend(count, rate, |network, _, examples| {
            let lessons = &lessons[examples];
            let inputs = Inputs::new(lessons.iter().map(|lesson| &lesson.example), compute);
            warm_start::loss(&network.forward(&inputs), &lesson::targets(lessons, compute))
        });
        self.state.progress.warm_start_positions += count as u64;
        self.meter.count("positions_per_second", count as f64);
        self.after_step(figures)
    }

    fn grpo_step(&mut self) -> Result<(), LearnerError> {
        let lessons = std::mem::take(&mut self.groups);
        let (rate, compute) = (self.rate(self.config.grpo.learning_rate), self.state.compute);
        let crate::config::Grpo { clip, beta, kl, .. } = self.config.grpo;
        let objective = grpo::Grpo { temperature: self.config.play.temperature, clip, beta, kl };
        for lesson in &lessons {
            self.meter.add("policy_lag_steps", (self.state.step - lesson.version) as f64);
            self.state.progress.flat_groups += u64::from(lesson.flat);
        }
        self.state.progress.groups += lessons.len() as u64;
        let figures = self.state.descend(lessons.len(), rate, |network, reference, examples| {
            let lessons = &lessons[examples];
            let inputs = Inputs::new(lessons.iter().map(|lesson| &lesson.example), compute);
            let reference = reference.expect("GRPO follows the warm start").forward(&inputs);
            objective.loss(
                &network.forward(&inputs),
                &reference,
                &lesson::samples(lessons, compute),
            )
        });
        tracing::debug!(
            target: "outply::ledger",
            "step={} trained={} dropped={}",
            self.state.step,
            ids(lessons.iter().map(|lesson| lesson.id)),
            ids(self.dropped.iter().copied()),
        );
        self.dropped.clear();
        self.shown.get_or_insert_with(|| showing::groups(self.state.step, &lessons));
        self.after_step(figures)
    }

    fn after_step(
        &mut self,
        figures: Option<Vec<(&'static str, f64)>>,
    ) -> Result<(), LearnerError> {
        let Some(figures) = figures else { return self.skip() };
        self.skipped_run = 0;
        for (name, value) in figures {
            self.meter.add(name, value);
        }
        let (step, every) = (self.state.step, &self.config.checkpoint);
        let is_frozen_now = self.state.phase() == Phase::WarmStart
            && self.budget.phase_done(step, &self.state.progress) >= 1.0;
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

fn ids(ids: impl Iterator<Item = GroupId>) -> String {
    ids.map(|(order, at)| format!("{order}:{at}")).collect::<Vec<_>>().join(",")
}
