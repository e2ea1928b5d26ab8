//! Gathering groups for GRPO's next step, less the flat and the stale ones.

use crate::lesson::{GroupId, GroupLesson};
use crate::meter::Meter;
use crate::state::State;
use crate::{Config, LearnerError, config};

/// A step goes ahead with the groups it has once this many steps' worth have been flat or stale.
const PATIENCE_STEPS: usize = 16;
/// This many flat groups in a row mean that the policy can learn nothing more.
const MAX_FLAT_RUN: usize = 20_000;

pub struct Gathering {
    settings: config::Grpo,
    groups: Vec<GroupLesson>,
    /// The flat and the stale groups since the last step.
    dropped: Vec<GroupId>,
    flat_run: usize,
}

impl Gathering {
    pub fn new(config: &Config) -> Self {
        Self { settings: config.grpo.clone(), groups: Vec::new(), dropped: Vec::new(), flat_run: 0 }
    }

    /// Keeps a group for the next step, or counts why it is dropped.
    pub fn admit(
        &mut self,
        lesson: GroupLesson,
        state: &mut State,
        meter: &mut Meter,
    ) -> Result<(), LearnerError> {
        let is_stale = state.step - lesson.version > self.settings.max_lag;
        meter.add("stale_share", f64::from(is_stale));
        if is_stale {
            state.progress.stale_groups += 1;
            self.dropped.push(lesson.id);
            return Ok(());
        }
        meter.see(&lesson);
        if !lesson.flat || self.settings.keep_flat {
            self.flat_run = 0;
            self.groups.push(lesson);
            return Ok(());
        }
        state.progress.groups += 1;
        state.progress.flat_groups += 1;
        self.dropped.push(lesson.id);
        self.flat_run += 1;
        if self.flat_run >= MAX_FLAT_RUN {
            return Err(LearnerError::Stuck(format!(
                "the last {MAX_FLAT_RUN} groups were all flat, so nothing is left to learn from; raise \
                 play.temperature or grpo.beta, lower grpo.learning_rate, or check the reward's weights"
            )));
        }
        Ok(())
    }

    pub fn is_ready(&self) -> bool {
        let wanted = self.settings.groups_per_step;
        let is_tired = self.dropped.len() >= PATIENCE_STEPS * wanted && !self.groups.is_empty();
        self.groups.len() >= wanted || is_tired
    }

    /// The step's groups, which now count as trained on.
    pub fn take(&mut self, state: &mut State, meter: &mut Meter) -> Vec<GroupLesson> {
        for lesson in &self.groups {
            meter.add("policy_lag_steps", (state.step - lesson.version) as f64);
            state.progress.groups += 1;
            state.progress.flat_groups += u64::from(lesson.flat);
        }
        std::mem::take(&mut self.groups)
    }

    /// Logs what became of each group that has arrived since the step before.
    pub fn account_for(&mut self, step: u64, trained: &[GroupLesson]) {
        tracing::debug!(
            target: "outply::ledger",
            "step={step} trained={} dropped={}",
            ids(trained.iter().map(|lesson| lesson.id)),
            ids(self.dropped.iter().copied()),
        );
        self.dropped.clear();
    }
}

fn ids(ids: impl Iterator<Item = GroupId>) -> String {
    ids.map(|(order, at)| format!("{order}:{at}")).collect::<Vec<_>>().join(",")
}
