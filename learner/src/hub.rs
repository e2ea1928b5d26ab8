//! What the trainer and the actors' connections share.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use crossbeam_channel::{Receiver, Sender};
use outply_proto::{Rejection, Settings, wire};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::lesson::GroupLesson;
use crate::objective::warm_start::SurveyLesson;
use crate::roster::Roster;
use crate::starts::Starts;
use crate::{Config, LearnerError, config};

/// What actors are to play with, and to do.
#[derive(Clone, Default)]
pub struct Notice {
    /// The step of the weights.
    pub version: u64,
    pub weights: Arc<[wire::Chunk]>,
    pub surveys: bool,
    pub group_depth: u32,
    pub finished: bool,
}

/// The checked part of a batch.
pub struct Delivery {
    pub groups: Vec<GroupLesson>,
    pub surveys: Vec<SurveyLesson>,
    /// The audited groups' losses, as the reward model sees them.
    pub model_centipawns_lost: Vec<f32>,
    /// Dropping these lets another order out.
    pub _permits: (Option<OwnedSemaphorePermit>, OwnedSemaphorePermit),
}

pub struct Hub {
    pub settings: Settings,
    pub grpo: config::Grpo,
    pub play: config::Play,
    /// Empty unless a reward model scores the moves.
    pub reward_model: Vec<wire::Chunk>,
    pub order_size: usize,
    pub notice: watch::Sender<Notice>,
    /// One permit for each order between its sending and its training, which bounds policy lag. Waiters
    /// are served in turn, so actors share the learner equally.
    pub window: Arc<Semaphore>,
    /// One permit for each queued delivery, which bounds memory even when late orders have left the window.
    pub room: Arc<Semaphore>,
    pub deliveries: Sender<Delivery>,
    pub roster: Roster,
    starts: Mutex<Starts>,
    next_id: AtomicU64,
    next_seed: AtomicU64,
    engine: Mutex<Option<String>>,
    rejected: AtomicU64,
    failure: Mutex<Option<LearnerError>>,
}

impl Hub {
    /// `engine` is the one that has scored the run so far.
    pub fn new(
        config: &Config,
        seed: u64,
        starts: Starts,
        engine: Option<String>,
        reward_model: Option<&[u8]>,
    ) -> Result<(Arc<Self>, Receiver<Delivery>), LearnerError> {
        let (deliveries, queue) = crossbeam_channel::unbounded();
        // Ids start from the clock, so that those of a resumed run are new too.
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let hub = Self {
            settings: config.actor_settings()?,
            grpo: config.grpo.clone(),
            play: config.play.clone(),
            reward_model: reward_model
                .map(<[u8]>::to_vec)
                .map(outply_proto::split)
                .unwrap_or_default(),
            order_size: config.order_size(),
            notice: watch::Sender::default(),
            window: Arc::new(Semaphore::new(config.window())),
            room: Arc::new(Semaphore::new(config.window())),
            deliveries,
            roster: Roster::default(),
            starts: Mutex::new(starts),
            next_id: AtomicU64::new(now.as_micros() as u64),
            next_seed: AtomicU64::new(seed),
            engine: Mutex::new(config.scoring.engine.clone().or(engine)),
            rejected: AtomicU64::new(0),
            failure: Mutex::new(None),
        };
        Ok((Arc::new(hub), queue))
    }

    pub fn next_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    /// A seed for an actor. The odd stride keeps clear of the seeds that other runs start from.
    pub fn next_seed(&self) -> u64 {
        self.next_seed.fetch_add(0x9e37_79b9_7f4a_7c15, Ordering::Relaxed)
    }

    pub fn starts(&self, count: usize) -> Result<Vec<wire::Position>, LearnerError> {
        Ok(locked(&self.starts).take(count)?)
    }

    /// The first actor's engine becomes the run's. The error is the run's engine, if this one differs.
    pub fn adopt_engine(&self, offered: &str) -> Result<(), String> {
        let mut engine = locked(&self.engine);
        let engine = engine.get_or_insert_with(|| offered.into());
        if engine == offered { Ok(()) } else { Err(engine.clone()) }
    }

    pub fn engine(&self) -> Option<String> {
        locked(&self.engine).clone()
    }

    pub fn reject(&self, groups: usize, why: Rejection) {
        self.rejected.fetch_add(groups as u64, Ordering::Relaxed);
        metrics::counter!("outply_rejections_total", "reason" => why.label())
            .increment(groups as u64);
    }

    /// The groups rejected since the last call.
    pub fn take_rejected(&self) -> u64 {
        self.rejected.swap(0, Ordering::Relaxed)
    }

    /// Ends the run with an error that a connection met, and gives the status that closes the connection.
    pub fn fail(&self, error: LearnerError) -> tonic::Status {
        locked(&self.failure).get_or_insert(error);
        tonic::Status::unavailable("the learner has failed; its log says why")
    }

    pub fn check(&self) -> Result<(), LearnerError> {
        locked(&self.failure).take().map_or(Ok(()), Err)
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics while it holds a lock")
}
