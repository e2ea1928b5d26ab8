//! Rollouts as the messages that answer a rollout request.

use outply_game::{Centipawns, Game};
use outply_proto::{ScoredMove, wire};
use outply_reward::{Judged, Reward};

use crate::groups::Group;
use crate::rollouts::Rollout;

/// Adds a rollout to a batch. `reward` is given only for a learner that does not set
/// [`wire::Settings::scores_only`].
pub fn add(batch: &mut wire::Batch, game: &Game, rollout: Rollout, reward: Option<&Reward>) {
    match rollout {
        Rollout::Group(group) => {
            batch.model_centipawns_lost.extend(group.model_centipawns_lost);
            batch.groups.push(group_message(game, group, reward));
        }
        Rollout::AllMoves(scores) => batch.surveys.push(wire::Survey {
            position: Some(game.into()),
            moves: game.legal_moves().iter().map(|&played| game.index(played).get()).collect(),
            cp: scores.iter().map(|cp| cp.get()).collect(),
        }),
    }
}

fn group_message(game: &Game, group: Group, reward: Option<&Reward>) -> wire::Group {
    let sample = |scored: &ScoredMove| wire::Sample {
        r#move: scored.index.get(),
        log_probability: scored.log_probability,
        legal: scored.played.is_some(),
        cp: scored.cp.map_or(0, Centipawns::get),
        reward: 0.0,
    };
    let mut samples: Vec<_> = group.samples.iter().map(sample).collect();
    if let Some(reward) = reward {
        let judged: Vec<_> =
            group.samples.iter().map(|each| Judged { played: each.played, cp: each.cp }).collect();
        for (sample, terms) in samples.iter_mut().zip(reward.of_group(game, &judged)) {
            sample.reward = terms.total as f32;
        }
    }
    let Group { kept, threshold, centipawns_lost, .. } = group;
    wire::Group { position: Some(game.into()), samples, kept, threshold, centipawns_lost }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewards_are_sent_only_to_a_learner_that_needs_them() {
        let game = Game::new();
        let scored = |(text, cp)| {
            let (played, cp) = (game.parse_uci(text).unwrap(), Centipawns::new(cp));
            ScoredMove {
                index: game.index(played),
                played: Some(played),
                log_probability: -1.0,
                cp,
            }
        };
        let rewards = |reward: Option<&Reward>| {
            let samples = [("e2e4", 30), ("g2g4", -20)].map(scored).into();
            let sent = group_message(&game, Group { samples, ..Group::default() }, reward);
            sent.samples.iter().map(|sample| sample.reward).collect::<Vec<_>>()
        };
        // The second move loses 50 of the 200 centipawns at which quality reaches 0.
        assert_eq!(rewards(Some(&Reward::default())), [1.0, 0.75]);
        assert_eq!(rewards(None), [0.0, 0.0]);
    }
}
