//! Rollouts as the messages that answer a rollout request.

use outply_chess::{Centipawns, Game};
use outply_proto::{DrawnMove, wire};

use crate::groups::Group;
use crate::rollouts::Rollout;

/// Adds a rollout to a batch.
pub fn add(batch: &mut wire::Batch, game: &Game, rollout: Rollout, whole_games: bool) {
    let position = Some(wire::Position::new(game, whole_games));
    match rollout {
        Rollout::Group(group) => {
            batch.model_centipawns_lost.extend(group.model_centipawns_lost);
            batch.groups.push(group_message(position, group));
        }
        Rollout::AllMoves(scores) => batch.positions.push(wire::ScoredPosition {
            position,
            moves: game.legal_moves().iter().map(|&played| game.index(played).get()).collect(),
            cp: scores.iter().map(|cp| cp.get()).collect(),
        }),
    }
}

fn group_message(position: Option<wire::Position>, group: Group) -> wire::Group {
    let sample = |scored: &DrawnMove| wire::Sample {
        r#move: scored.index.get(),
        log_probability: scored.log_probability,
        legal: scored.played.is_some(),
        cp: scored.cp.map_or(0, Centipawns::get),
    };
    let samples = group.samples.iter().map(sample).collect();
    let Group { kept, threshold, centipawns_lost, .. } = group;
    wire::Group { position, samples, kept, threshold, centipawns_lost }
}
