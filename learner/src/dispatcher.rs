//! Between the training thread and the actors: weights and rollout requests go out, deliveries come in.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use crossbeam_channel::Sender;
use outply_proto::wire;
use tokio::sync::{Semaphore, watch};

use crate::actor_setup::ActorSetup;
use crate::delivery::Delivery;
use crate::lockstep::Lockstep;
use crate::publisher::Snapshot;
use crate::window::{Permit, Window};
use crate::{Config, LearnerError};

/// What actors are asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum RolloutKind {
    /// Positions with a score for every legal move.
    ScoredPositions,
    /// Groups of the policy's moves, searched to this depth from the position before the move.
    Groups { depth: u32 },
}

/// The newest weights, and what actors are to make with them.
#[derive(Clone)]
pub struct Publication {
    /// `None` if every actor is served.
    pub snapshot: Option<Arc<Snapshot>>,
    pub rollouts: RolloutKind,
}

pub struct Dispatcher {
    publication: watch::Sender<Option<Publication>>,
    is_finished: watch::Sender<bool>,
    pub window: Window,
    /// In a deterministic run, this takes the place of the window.
    pub lockstep: Option<Arc<Lockstep>>,
    /// One permit for each queued group, which bounds memory even when late requests have left the window.
    queue_slots: Arc<Semaphore>,
    deliveries: Sender<Delivery>,
    /// The fields that all requests share.
    template: wire::Order,
    next_id: AtomicU64,
    /// The train steps that have been taken.
    step: AtomicU64,
    /// The groups and scored positions that all actors have answered for.
    answered: AtomicU64,
}

impl Dispatcher {
    pub fn new(
        config: &Config,
        deliveries: Sender<Delivery>,
        actor_setup: &Arc<ActorSetup>,
        seed: u64,
    ) -> Self {
        let lockstep =
            || Arc::new(Lockstep::new(config, deliveries.clone(), actor_setup.clone(), seed));
        // Ids start from the clock, so that those of a resumed run are new too.
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self {
            publication: watch::Sender::default(),
            is_finished: watch::Sender::new(false),
            window: Window::new(config),
            lockstep: config.deterministic.then(lockstep),
            queue_slots: Arc::new(Semaphore::new(config.window())),
            deliveries,
            template: wire::Order {
                distinct: config.grpo.distinct,
                resign_cp: config.play.resign_cp,
                game_temperature: config.play.game_temperature.map(|each| each as f32),
                ..wire::Order::default()
            },
            next_id: AtomicU64::new(now.as_micros() as u64),
            step: AtomicU64::new(0),
            answered: AtomicU64::new(0),
        }
    }

    /// Later requests ask for its kind of rollout, and actors get its weights when their turn comes.
    pub fn publish(&self, publication: Publication) {
        self.publication.send_replace(Some(publication));
    }

    pub fn set_step(&self, step: u64) {
        self.step.store(step, Ordering::Relaxed);
    }

    pub fn step(&self) -> u64 {
        self.step.load(Ordering::Relaxed)
    }

    /// Counts an answer of `groups`, and returns the count so far: the clock by which requests age.
    pub fn count_answered(&self, groups: usize) -> u64 {
        self.answered.fetch_add(groups as u64, Ordering::Relaxed) + groups as u64
    }

    pub fn answered(&self) -> u64 {
        self.answered.load(Ordering::Relaxed)
    }

    /// Tells the actors that the run has no more work for them, so that they exit.
    pub fn finish(&self) {
        self.is_finished.send_replace(true);
    }

    pub async fn finished(&self) {
        drop(self.is_finished.subscribe().wait_for(|&finished| finished).await);
    }

    /// Waits for room in the window. Returns a new request, the newest weights, and the request's room.
    pub async fn next_request(&self, count: usize) -> (wire::Order, Option<Arc<Snapshot>>, Permit) {
        let permit = self.window.acquire(count).await;
        let mut publications = self.publication.subscribe();
        let newest = publications.wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        let Publication { snapshot, rollouts } = newest.expect("the sender is in `self`");
        (
            wire::Order { id: self.next_id(), count: count as u32, ..self.template(rollouts) },
            snapshot,
            permit,
        )
    }

    pub fn next_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    fn template(&self, rollouts: RolloutKind) -> wire::Order {
        match rollouts {
            RolloutKind::ScoredPositions => wire::Order { surveys: true, ..self.template.clone() },
            RolloutKind::Groups { depth } => {
                wire::Order { group_depth: depth, ..self.template.clone() }
            }
        }
    }

    /// The training thread has taken so many deliveries since it last said. See [`Lockstep::refill`].
    pub fn refill(&self, taken: usize) -> Result<(), LearnerError> {
        let Some(lockstep) = &self.lockstep else { return Ok(()) };
        let Some(Publication { snapshot: Some(snapshot), rollouts }) =
            self.publication.borrow().clone()
        else {
            return Ok(());
        };
        Ok(lockstep.refill(taken, &self.template(rollouts), &snapshot)?)
    }

    /// Waits for room for `count` groups in the queue, and only then has `prepare` make their delivery.
    pub async fn deliver(&self, count: usize, prepare: impl FnOnce() -> Delivery) {
        let slots = self.queue_slots.clone().acquire_many_owned(count as u32).await;
        let _ = self.deliveries.send(Delivery { queue_slots: slots.ok(), ..prepare() });
    }
}
