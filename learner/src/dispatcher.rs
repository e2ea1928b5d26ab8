//! Between the training thread and the actors: weights and rollout requests go out, deliveries come in.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use crossbeam_channel::Sender;
use outply_proto::wire;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::Config;
use crate::objective::warm_start::PositionExample;
use crate::rewards::RewardedGroup;

/// What actors are asked for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum RolloutKind {
    /// Positions with a score for every legal move.
    #[default]
    ScoredPositions,
    /// Groups of the policy's moves, searched to this depth from the position before the move.
    Groups { depth: u32 },
}

/// The weights that actors play with, and what they are to make with them.
#[derive(Clone, Default)]
pub struct PolicySnapshot {
    /// The step of the weights.
    pub version: u64,
    pub weights: Arc<[wire::Chunk]>,
    pub rollouts: RolloutKind,
}

/// The part of an actor's batch that has passed the checks.
#[derive(Default)]
pub struct Delivery {
    pub groups: VecDeque<RewardedGroup>,
    pub positions: Vec<PositionExample>,
    /// For each group that both Stockfish and a reward model scored: how far the policy's moves fall
    /// short of the best one, by the reward model's scores.
    pub model_centipawns_lost: Vec<f32>,
    /// This request's place in the window. Once they are dropped, another request may be sent.
    pub permits: Vec<OwnedSemaphorePermit>,
}

pub struct Dispatcher {
    snapshot: watch::Sender<PolicySnapshot>,
    is_finished: watch::Sender<bool>,
    /// One permit for each request, from its sending until it has been trained on, which bounds policy lag.
    /// Waiters are served in turn, so actors share the learner equally.
    window: Arc<Semaphore>,
    /// One permit for each queued delivery, which bounds memory even when late requests have left the window.
    queue_slots: Arc<Semaphore>,
    deliveries: Sender<Delivery>,
    /// The fields that all requests share.
    template: wire::Order,
    next_id: AtomicU64,
}

impl Dispatcher {
    pub fn new(config: &Config, deliveries: Sender<Delivery>) -> Self {
        // Ids start from the clock, so that those of a resumed run are new too.
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self {
            snapshot: watch::Sender::default(),
            is_finished: watch::Sender::new(false),
            window: Arc::new(Semaphore::new(window(config))),
            queue_slots: Arc::new(Semaphore::new(window(config))),
            deliveries,
            template: wire::Order {
                count: config.request_size() as u32,
                distinct: config.grpo.distinct,
                resign_cp: config.play.resign_cp,
                game_temperature: config.play.game_temperature.map(|each| each as f32),
                ..wire::Order::default()
            },
            next_id: AtomicU64::new(now.as_micros() as u64),
        }
    }

    /// Later requests are played with this snapshot.
    pub fn publish(&self, snapshot: PolicySnapshot) {
        self.snapshot.send_replace(snapshot);
    }

    /// Tells the actors that the run has no more work for them, so that they exit.
    pub fn finish(&self) {
        self.is_finished.send_replace(true);
    }

    pub async fn finished(&self) {
        drop(self.is_finished.subscribe().wait_for(|&finished| finished).await);
    }

    /// Waits for room in the window. Returns a new request, its snapshot and its permit.
    pub async fn next_request(&self) -> (wire::Order, PolicySnapshot, OwnedSemaphorePermit) {
        let permit = acquire(&self.window).await;
        let snapshot = self.snapshot.borrow().clone();
        let mut request = self.template.clone();
        request.id = self.next_id.fetch_add(1, Ordering::Relaxed);
        match snapshot.rollouts {
            RolloutKind::ScoredPositions => request.surveys = true,
            RolloutKind::Groups { depth } => request.group_depth = depth,
        }
        (request, snapshot, permit)
    }

    /// Waits for room in the queue, and only then has `prepare` make the delivery that goes there.
    pub async fn deliver(&self, prepare: impl FnOnce() -> Delivery) {
        let slot = acquire(&self.queue_slots).await;
        let mut delivery = prepare();
        delivery.permits.push(slot);
        let _ = self.deliveries.send(delivery);
    }
}

pub async fn acquire(semaphore: &Arc<Semaphore>) -> OwnedSemaphorePermit {
    semaphore.clone().acquire_owned().await.expect("no semaphore is ever closed")
}

/// How many requests may be open or queued at once, among all actors. They fill half the steps that a group
/// may wait before it is stale, which leaves the other half for actors that answer late.
fn window(config: &Config) -> usize {
    let grpo = &config.grpo;
    let steps = (grpo.max_lag + 1 - grpo.publish_every_steps) as usize;
    let groups = (steps * grpo.groups_per_step) as f64 / grpo.reuse;
    (groups as usize / 2 / config.request_size()).max(1)
}
