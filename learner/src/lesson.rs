//! A checked group, encoded for the network and given its advantages.

use outply_game::MoveIndex;
use outply_model::Example;
use outply_proto::Group;
use outply_reward::{Scored, advantages, is_flat};

use crate::hub::Hub;

/// A group's order, and its place in that order's batch. No two groups of a run share one.
pub type GroupId = (u64, usize);

/// A group, ready to train on.
pub struct GroupLesson {
    pub id: GroupId,
    /// The step of the weights that drew it.
    pub version: u64,
    pub group: Group,
    pub flat: bool,
    /// The moves that the sampler chose among, so that π and π_ref are normalised as it was.
    pub example: Example,
    pub advantages: Vec<f32>,
}

impl GroupLesson {
    /// The groups of one order, with the run's variant of the reward in place of the sound one.
    pub fn of_batch(groups: Vec<(GroupId, Group)>, version: u64, hub: &Hub) -> Vec<Self> {
        let scored = |(_, group): &(_, Group)| {
            group.samples.iter().map(|each| Scored { cp: each.cp, terms: each.terms }).collect()
        };
        let batch: Vec<Vec<Scored>> = groups.iter().map(scored).collect();
        let lesson = |((id, mut group), rewards): ((_, Group), Vec<f32>)| {
            for (sample, &reward) in group.samples.iter_mut().zip(&rewards) {
                sample.terms.total = reward.into();
            }
            let example = match &group.kept {
                Some(kept) => Example::with_moves(&group.game, kept.iter().copied()),
                None if hub.settings.legal_mask => Example::legal(&group.game),
                None => Example::with_moves(&group.game, MoveIndex::all()),
            };
            let (flat, advantages) = (is_flat(&rewards), advantages(&rewards, hub.scale));
            Self { id, version, group, flat, example, advantages }
        };
        let rewards = hub.variant.rewards(&hub.settings.reward, &batch);
        groups.into_iter().zip(rewards).map(lesson).collect()
    }
}
