//! Names of earlier releases, which keep working.

#![allow(deprecated)]

use outply_game::{Centipawns, Game, MoveIndex};
use outply_reward::{Judged, Terms};

use crate::{Rejection, ScoredGroup, Session, Settings, wire};

/// The former name of [`crate::ScoredPosition`].
#[deprecated = "renamed to `ScoredPosition`"]
pub type Survey = crate::ScoredPosition;

/// The former name of [`crate::WorkerExit`].
#[deprecated = "renamed to `WorkerExit`"]
pub type Parting = crate::WorkerExit;

impl<Out, Event: Send + 'static> Session<Out, Event> {
    /// The former name of [`Self::send_last`].
    #[deprecated = "renamed to `send_last`"]
    pub fn farewell(self, message: Out) {
        self.send_last(message);
    }
}

/// One drawn move.
#[derive(Clone, Copy, Debug)]
#[deprecated = "use `ScoredMove`, and `outply_reward` for its reward"]
pub struct Sample {
    /// The move.
    pub index: MoveIndex,
    /// Its log-probability under the policy that drew it.
    pub log_probability: f32,
    /// The engine's score, if the move is legal.
    pub cp: Option<Centipawns>,
    /// Its reward.
    pub terms: Terms,
}

/// A group with its rewards.
#[derive(Clone, Debug)]
#[deprecated = "use `ScoredGroup`, and `outply_reward` for its rewards"]
pub struct Group {
    /// The position.
    pub game: Game,
    /// The drawn moves.
    pub samples: Vec<Sample>,
    /// The moves that top-k kept, if it is on. They include every sample.
    pub kept: Option<Vec<MoveIndex>>,
    /// The samples' mean loss against the engine's best move, where that was measured.
    pub centipawns_lost: Option<f32>,
}

impl Group {
    /// Replays a group and works out its rewards. If it states any, they must be the same.
    pub fn check(sent: &wire::Group, settings: &Settings) -> Result<Self, Rejection> {
        let ScoredGroup { game, samples: scored, kept, centipawns_lost, .. } =
            ScoredGroup::check(sent, settings)?;
        let judged: Vec<_> =
            scored.iter().map(|each| Judged { played: each.played, cp: each.cp }).collect();
        let earned = settings.reward.of_group(&game, &judged);
        let stated = || sent.samples.iter().map(|sample| f64::from(sample.reward));
        if stated().any(|reward| reward != 0.0)
            && !stated().zip(&earned).all(|(reward, terms)| (reward - terms.total).abs() < 1e-4)
        {
            return Err(Rejection::Reward);
        }
        let samples = scored.iter().zip(earned).map(|(each, terms)| Sample {
            index: each.index,
            log_probability: each.log_probability,
            cp: each.cp,
            terms,
        });
        Ok(Self { game, samples: samples.collect(), kept, centipawns_lost })
    }
}
