//! The source of on-policy training: groups from the actors, and now and then from the replay buffer.

use std::collections::VecDeque;

use outply_run::Error;

use super::batcher::Batcher;
use super::replay::ReplayBuffer;
use super::{Context, Source};
use crate::Config;
use crate::objective::on_policy::{GroupExample, GroupObjective};
use crate::shared::dashboard_samples;
use crate::shared::dispatcher::Rollouts;
use crate::shared::rewards::RewardedGroup;

pub struct GroupSource {
    config: Config,
    /// Those of the last delivery that are not yet batched.
    groups: VecDeque<RewardedGroup>,
    batcher: Batcher,
    replay: ReplayBuffer<GroupExample>,
    /// Only to show its advantages on the dashboard.
    objective: GroupObjective,
}

impl GroupSource {
    pub fn new(config: &Config, objective: GroupObjective) -> Self {
        let (batcher, replay) = (Batcher::new(config), ReplayBuffer::new(config));
        Self { config: config.clone(), groups: VecDeque::new(), batcher, replay, objective }
    }

    /// The new groups that the steps until the next weights will take. Any more would arrive stale.
    fn groups_still_needed(&self, context: &Context) -> usize {
        let next =
            (context.dispatcher.published() + 1).next_multiple_of(self.config.publish_interval());
        let batches = (next.saturating_sub(context.step) as f64 / self.config.grpo.reuse).ceil();
        (batches as usize * self.config.grpo.groups_per_step)
            .saturating_sub(self.batcher.collected())
    }
}

impl Source for GroupSource {
    type Example = GroupExample;

    fn next_batch(&mut self, context: &mut Context) -> Result<Option<Vec<GroupExample>>, Error> {
        if let Some(examples) = self.replay.next_batch() {
            return Ok(Some(examples));
        }
        if self.groups.is_empty() {
            if self.config.is_synchronous() {
                context.dispatcher.limit(self.groups_still_needed(context));
            }
            let delivery = context.next_delivery()?;
            for lost in delivery.model_centipawns_lost {
                context.meter.add("model_centipawns_lost", lost.into());
            }
            self.groups = delivery.groups;
        }
        while let Some(group) = self.groups.pop_front() {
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

    fn rollouts(&self, done: f64) -> Option<Rollouts> {
        Some(Rollouts { all_moves: false, depth: self.config.search_depth(done) })
    }
}
