//! The source of on-policy training: groups from the actors, and now and then from the replay buffer.

use crossbeam_channel::Receiver;

use super::batcher::Batcher;
use super::replay::ReplayBuffer;
use super::{Context, Source};
use crate::delivery::Delivery;
use crate::dispatcher::RolloutKind;
use crate::objective::on_policy::{GroupExample, GroupObjective};
use crate::{Config, LearnerError, dashboard_samples};

pub struct GroupSource {
    deliveries: Receiver<Delivery>,
    /// The delivery whose groups are being batched. Its permits are kept until the call after its last
    /// step. At lag 0, which never prefetches, the new weights are published by then, so the next rollout
    /// request uses them.
    current: Delivery,
    batcher: Batcher,
    replay: ReplayBuffer<GroupExample>,
    /// The depth of the search after a move. The last `late_fraction` of the stage uses `late_depth`.
    depth: u32,
    late_depth: u32,
    late_fraction: f64,
    /// Only to show its advantages on the dashboard.
    objective: GroupObjective,
}

impl GroupSource {
    pub fn new(config: &Config, deliveries: Receiver<Delivery>, objective: GroupObjective) -> Self {
        Self {
            deliveries,
            current: Delivery::default(),
            batcher: Batcher::new(config),
            replay: ReplayBuffer::new(config),
            depth: config.scoring.depth,
            late_depth: config.scoring.late_depth,
            late_fraction: config.scoring.late_fraction,
            objective,
        }
    }

    fn receive(&mut self, context: &mut Context) {
        // Release the last delivery's permits first: with a full window, no new delivery could come.
        self.current = Delivery::default();
        self.current = context.receive(&self.deliveries).unwrap_or_default();
        for &lost in &self.current.model_centipawns_lost {
            context.meter.add("model_centipawns_lost", lost.into());
        }
    }
}

impl Source for GroupSource {
    type Example = GroupExample;

    fn next_batch(
        &mut self,
        context: &mut Context,
    ) -> Result<Option<Vec<GroupExample>>, LearnerError> {
        if let Some(examples) = self.replay.next_batch() {
            return Ok(Some(examples));
        }
        if self.current.groups.is_empty() {
            self.receive(context);
        }
        while let Some(group) = self.current.groups.pop_front() {
            let Some(groups) = self.batcher.add(group, context)? else { continue };
            let samples = || dashboard_samples::groups(context.step + 1, &groups, &self.objective);
            context.meter.group_samples.get_or_insert_with(samples);
            let examples: Vec<_> = groups.into_iter().map(|group| group.example).collect();
            self.replay.add(&examples);
            return Ok(Some(examples));
        }
        Ok(None)
    }

    fn take_flat(&mut self) -> Vec<GroupExample> {
        self.batcher.flat.drain(..).collect()
    }

    fn rollouts(&self, done: f64) -> Option<RolloutKind> {
        let is_late = self.late_fraction > 0.0 && done >= 1.0 - self.late_fraction;
        Some(RolloutKind::Groups { depth: 1 + if is_late { self.late_depth } else { self.depth } })
    }
}
