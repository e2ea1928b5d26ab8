//! What the gRPC service hands to the training thread.

use std::collections::VecDeque;

use tokio::sync::OwnedSemaphorePermit;

use crate::objective::warm_start::PositionExample;
use crate::rewards::RewardedGroup;
use crate::window::Permit;

/// The part of an actor's batch that has passed the checks.
#[derive(Default)]
pub struct Delivery {
    pub groups: VecDeque<RewardedGroup>,
    pub positions: Vec<PositionExample>,
    /// For each group that both Stockfish and a reward model scored: how far the policy's moves fall
    /// short of the best one, by the reward model's scores.
    pub model_centipawns_lost: Vec<f32>,
    /// Its room in the window, unless it came late. Once that is dropped, another request may be sent.
    #[expect(dead_code, reason = "it is only held")]
    pub window: Option<Permit>,
    #[expect(dead_code, reason = "it is only held")]
    pub queue_slots: Option<OwnedSemaphorePermit>,
}
