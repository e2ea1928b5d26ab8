//! Collects groups into batches. Stale and flat groups are dropped here.

use std::collections::VecDeque;

use outply_reward::Terms;
use outply_run::Error;

use super::Context;
use crate::Config;
use crate::objective::on_policy::GroupExample;
use crate::shared::rewards::{GroupId, RewardedGroup};
use crate::training::meter::Meter;

/// Once this many batches' worth of groups have been dropped, a batch goes ahead with the groups it has.
const MAX_DROPPED_BATCHES: usize = 16;
/// This many flat groups in a row mean that the policy can learn nothing more.
const MAX_FLAT_STREAK: usize = 20_000;
/// This many are worth a warning.
const LONG_FLAT_STREAK: usize = 1000;
const FLAT_SAMPLE: usize = 128;

pub struct Batcher {
    settings: outply_run::config::Grpo,
    /// The result of a game has no terms.
    has_terms: bool,
    groups: Vec<RewardedGroup>,
    /// The flat and the stale groups since the last batch.
    dropped: Vec<GroupId>,
    flat_streak: usize,
    /// The newest of the flat groups that were dropped, for the KL metric.
    pub flat: VecDeque<GroupExample>,
}

impl Batcher {
    pub fn new(config: &Config) -> Self {
        Self {
            settings: config.grpo.clone(),
            has_terms: !config.plays_out(),
            groups: Vec::new(),
            dropped: Vec::new(),
            flat_streak: 0,
            flat: VecDeque::new(),
        }
    }

    /// The groups that the next batch has so far.
    pub fn collected(&self) -> usize {
        self.groups.len()
    }

    /// Keeps a group or drops it. Returns the batch, if that completes one.
    pub fn add(
        &mut self,
        group: RewardedGroup,
        context: &mut Context,
    ) -> Result<Option<Vec<RewardedGroup>>, Error> {
        let is_stale = context.step - group.version > self.settings.max_lag;
        context.meter.add("stale_share", f64::from(is_stale));
        if is_stale {
            context.counts.stale_groups += 1;
            self.dropped.push(group.id);
        } else {
            measure(&group, self.has_terms, context.meter);
            self.add_fresh(group, context)?;
        }
        let wanted = self.settings.groups_per_step;
        let is_overdue =
            self.dropped.len() >= MAX_DROPPED_BATCHES * wanted && !self.groups.is_empty();
        Ok((self.groups.len() >= wanted || is_overdue).then(|| self.take(context)))
    }

    fn add_fresh(&mut self, group: RewardedGroup, context: &mut Context) -> Result<(), Error> {
        if !group.is_flat || self.settings.keep_flat {
            self.flat_streak = 0;
            self.groups.push(group);
            return Ok(());
        }
        context.counts.groups += 1;
        context.counts.flat_groups += 1;
        self.dropped.push(group.id);
        self.flat.truncate(FLAT_SAMPLE - 1);
        self.flat.push_front(group.example);
        self.flat_streak += 1;
        if self.flat_streak == LONG_FLAT_STREAK {
            tracing::warn!(
                "the last {LONG_FLAT_STREAK} groups were all flat, so no step is being taken; after \
                 {MAX_FLAT_STREAK} in a row, the run saves and stops"
            );
        }
        if self.flat_streak >= MAX_FLAT_STREAK {
            return Err(Error::Failed(format!(
                "the last {MAX_FLAT_STREAK} groups were all flat, so nothing is left to learn from; raise \
                 play.temperature or grpo.beta, lower grpo.learning_rate, or check the reward's weights"
            )));
        }
        Ok(())
    }

    /// The batch's groups, which now count as trained on.
    fn take(&mut self, context: &mut Context) -> Vec<RewardedGroup> {
        for group in &self.groups {
            context.meter.add("policy_lag_steps", (context.step - group.version) as f64);
            context.counts.groups += 1;
            context.counts.flat_groups += u64::from(group.is_flat);
        }
        tracing::debug!(
            target: "outply::ledger",
            "step={} trained={} dropped={}",
            context.step + 1,
            ids(self.groups.iter().map(|group| group.id)),
            ids(self.dropped.iter().copied()),
        );
        self.dropped.clear();
        std::mem::take(&mut self.groups)
    }
}

fn ids(ids: impl Iterator<Item = GroupId>) -> String {
    ids.map(|(request, at)| format!("{request}:{at}")).collect::<Vec<_>>().join(",")
}

/// Flat groups are measured too, so that the metrics describe the policy and not only the training data.
fn measure(group: &RewardedGroup, has_terms: bool, meter: &mut Meter) {
    let weights = || group.example.samples.iter().map(|sample| f64::from(sample.weight));
    let mean = |of: fn(&Terms) -> f64| -> f64 {
        group.terms.iter().zip(weights()).map(|(terms, weight)| of(terms) * weight).sum()
    };
    meter.add("reward_mean", mean(|terms| terms.total));
    meter.add("legal_share", mean(|terms| terms.legal.into()));
    if has_terms {
        meter.add("reward_quality", mean(|terms| terms.quality));
        meter.add("reward_mate", mean(|terms| terms.mate));
        meter.add("reward_repetition", mean(|terms| terms.repetition));
    }
    let surprises = group.scored.samples.iter().map(|sample| -f64::from(sample.log_probability));
    meter
        .add("entropy", surprises.zip(weights()).map(|(surprise, weight)| surprise * weight).sum());
    meter.add("flat_share", group.is_flat.into());
    if let Some(lost) = group.scored.centipawns_lost {
        meter.add("centipawns_lost", lost.into());
    }
    meter.count("groups_per_second", 1.0);
}

#[cfg(test)]
mod tests {
    use outply_chess::{Centipawns, Game};
    use outply_proto::{DrawnMove, ScoredGroup};
    use outply_run::store::Progress;

    use super::*;
    use crate::shared::actor_setup::ActorSetup;
    use crate::shared::dispatcher::Dispatcher;
    use crate::shared::rewards::Rewards;
    use crate::shared::start_positions::StartPositions;

    /// Two moves whose scores are `gap` apart, drawn by the weights of step `version`.
    fn group(config: &Config, version: u64, gap: i32) -> RewardedGroup {
        let game = Game::new();
        let sample = |(at, cp): (usize, i32)| {
            let (played, cp) = (game.legal_moves()[at], Centipawns::new(cp));
            DrawnMove { index: game.index(played), played: Some(played), log_probability: -3.0, cp }
        };
        let samples = [(0, 0), (1, gap)].map(sample).into();
        let scored =
            ScoredGroup { game, samples, kept: None, threshold: None, centipawns_lost: None };
        Rewards::new(config)
            .unwrap()
            .of_batch(vec![((version, 0), scored)], version)
            .unwrap()
            .remove(0)
    }

    #[test]
    fn groups_older_than_max_lag_and_flat_ones_are_counted_and_left_out_of_the_batch() {
        let mut config = Config::default();
        (config.grpo.max_lag, config.grpo.groups_per_step) = (8, 2);
        let (progress, mut meter) = (Progress::default(), Meter::new());
        let starts = StartPositions::new(&config, 0, Default::default()).unwrap();
        let dispatcher =
            Dispatcher::new(&config, ActorSetup::new(&config, 0, starts, None, None).into(), 0);
        let mut context = Context::new(20, &progress, &mut meter, &dispatcher);
        let mut batcher = Batcher::new(&config);
        let batches = [(11, 50), (12, 50), (19, 0), (0, 50), (20, 50)].map(|(version, gap)| {
            let batch = batcher.add(group(&config, version, gap), &mut context).unwrap()?;
            Some(batch.iter().map(|group| group.version).collect::<Vec<_>>())
        });
        assert_eq!(batches, [None, None, None, None, Some(vec![12, 20])]);
        let counts = context.counts;
        assert_eq!((counts.stale_groups, counts.flat_groups, counts.groups), (2, 1, 3));
        let metrics = meter.read(&[]);
        assert_eq!((metrics["stale_share"], metrics["policy_lag_steps"]), (0.4, 4.0));
    }
}
