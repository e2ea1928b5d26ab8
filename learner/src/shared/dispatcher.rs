//! Between the training thread and the actors' connections: weights and rollout requests go out, and deliveries
//! come in. It drives the scheduler, to which it adds the clock, the channels and what a request says.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crossbeam_channel::{Receiver, Sender};
use outply_proto::wire;
use outply_run::Error;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::actor_setup::ActorSetup;
use super::publisher::Snapshot;
use super::rewards::RewardedGroup;
use super::scheduler::{ActorId, Request, Scheduler};
use super::sync::locked;
use crate::Config;
use crate::objective::warm_start::PositionExample;

/// What actors are asked for.
#[derive(Clone, Copy)]
pub struct Rollouts {
    /// Positions with a score for every legal move, and not groups of the policy's moves.
    pub all_moves: bool,
    pub depth: u32,
}

/// A rollout request, and the weights to play it with. There are none if every actor is served.
pub type Work = (wire::RolloutRequest, Option<Arc<Snapshot>>);

/// The part of an actor's batch that has passed the checks.
#[derive(Default)]
pub struct Delivery {
    pub groups: VecDeque<RewardedGroup>,
    pub positions: Vec<PositionExample>,
    /// For each group that both Stockfish and a reward model scored: how far the policy's moves fall
    /// short of the best one, by the reward model's scores.
    pub model_centipawns_lost: Vec<f32>,
    /// The size of its request.
    pub size: usize,
    /// In a deterministic run, the games that go on.
    pub games: Vec<wire::ActiveGame>,
}

struct State {
    scheduler: Scheduler<Arc<Work>, Delivery>,
    inboxes: HashMap<ActorId, mpsc::UnboundedSender<Request<Arc<Work>>>>,
    /// A request of the present kind, with the newest weights.
    newest: Option<Work>,
    /// The step of those weights.
    published: u64,
    /// The size and the games of the delivery that is being trained on.
    in_training: Option<(usize, Vec<wire::ActiveGame>)>,
    /// The turns that a deterministic run has yet to begin with.
    first_turns: usize,
    rng: ChaCha8Rng,
}

pub struct Dispatcher {
    /// What the scheduler has passed on. Whoever takes one must [`Self::begin_training`] on it.
    pub deliveries: Receiver<Delivery>,
    /// Tells the actors that the run has no more work for them, so that they exit.
    pub finished: CancellationToken,
    sender: Sender<Delivery>,
    state: Mutex<State>,
    actor_setup: Arc<ActorSetup>,
    /// The size of a deterministic run's turns.
    turn_size: Option<usize>,
    /// The train steps that have been taken.
    step: AtomicU64,
}

impl Dispatcher {
    pub fn new(config: &Config, actor_setup: Arc<ActorSetup>, seed: u64) -> Self {
        // Ids start from the clock, so that those of a resumed run are new too.
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let state = Mutex::new(State {
            scheduler: Scheduler::new(config, now.as_micros() as u64),
            inboxes: HashMap::new(),
            newest: None,
            published: 0,
            in_training: None,
            first_turns: config.play.games.min(config.window()) / config.request_size(),
            rng: ChaCha8Rng::seed_from_u64(seed),
        });
        let (sender, deliveries) = crossbeam_channel::unbounded();
        let turn_size = config.deterministic.then(|| config.request_size());
        Self {
            deliveries,
            finished: Default::default(),
            sender,
            state,
            actor_setup,
            turn_size,
            step: 0.into(),
        }
    }

    /// Makes a change, and sends the requests for which there then is room.
    fn update<T>(&self, change: impl FnOnce(&mut State, Instant) -> T) -> T {
        let (state, now) = (&mut *locked(&self.state), Instant::now());
        let result = change(state, now);
        while let Some(request) = state.newest.as_ref().and_then(|_| state.scheduler.poll(now)) {
            let _ = state.inboxes[&request.actor].send(request);
        }
        result
    }

    /// Later requests ask for these rollouts, and actors get these weights when their turn comes.
    pub fn publish(&self, Rollouts { all_moves, depth }: Rollouts, weights: Option<Arc<Snapshot>>) {
        let request = wire::RolloutRequest { all_moves, depth, ..Default::default() };
        let published = (Some((request, weights)), self.step());
        self.update(|state, _| (state.newest, state.published) = published);
    }

    /// The step at which weights were last published.
    pub fn published(&self) -> u64 {
        locked(&self.state).published
    }

    /// See [`Scheduler::limit`].
    pub fn limit(&self, groups: usize) {
        self.update(|state, _| state.scheduler.limit(groups));
    }

    pub fn set_step(&self, step: u64) {
        self.step.store(step, Ordering::Relaxed);
    }

    pub fn step(&self) -> u64 {
        self.step.load(Ordering::Relaxed)
    }

    /// The delivery keeps its room until [`Self::release`].
    pub fn begin_training(&self, delivery: &mut Delivery) {
        locked(&self.state).in_training =
            Some((delivery.size, std::mem::take(&mut delivery.games)));
    }

    /// The training thread is done with its last delivery, and has published whatever weights that led to. So
    /// at lag 0, the request that takes its place is played with those.
    ///
    /// Nothing else makes a deterministic run's turns, so their weights follow from the training so far.
    pub fn release(&self) -> Result<(), Error> {
        self.update(|state, _| {
            if let Some((size, games)) = state.in_training.take() {
                state.scheduler.release(size);
                self.offer_turn(state, games, false)?;
            }
            (0..std::mem::take(&mut state.first_turns))
                .try_for_each(|_| self.offer_turn(state, Vec::new(), true))
        })
    }

    /// The first games are cut short at random, as an actor's own are.
    fn offer_turn(
        &self,
        state: &mut State,
        mut games: Vec<wire::ActiveGame>,
        is_first: bool,
    ) -> Result<(), Error> {
        let Some((size, (request, weights))) = self.turn_size.zip(state.newest.clone()) else {
            return Ok(());
        };
        let max_plies = self.actor_setup.sampling.max_plies;
        for position in self.actor_setup.start_positions(size - games.len())? {
            let plies_left =
                if is_first { state.rng.random_range(1..=max_plies) } else { max_plies };
            games.push(wire::ActiveGame { position: Some(position), plies_left });
        }
        let request = wire::RolloutRequest { games, seed: Some(state.rng.random()), ..request };
        state.scheduler.offer(Arc::new((request, weights)));
        Ok(())
    }

    /// Takes on an actor that can run so many searches at once.
    pub fn join(&self, engines: usize) -> (Membership<'_>, Inbox<'_>) {
        let (sender, requests) = mpsc::unbounded_channel();
        let id = self.update(|state, now| {
            let id = state.scheduler.join(engines, now);
            state.inboxes.insert(id, sender);
            id
        });
        (Membership { dispatcher: self, id }, Inbox { dispatcher: self, requests })
    }
}

/// One actor's requests. Its allowance bounds how many wait here.
pub struct Inbox<'a> {
    dispatcher: &'a Dispatcher,
    requests: mpsc::UnboundedReceiver<Request<Arc<Work>>>,
}

impl Inbox<'_> {
    pub async fn next(&mut self) -> Work {
        let Request { id, size, turn, .. } =
            self.requests.recv().await.expect("the actor has not left");
        let newest = || locked(&self.dispatcher.state).newest.clone();
        let (request, weights) =
            turn.map(Arc::unwrap_or_clone).or_else(newest).expect("requests follow a publication");
        (wire::RolloutRequest { id, count: size as u32, ..request }, weights)
    }
}

/// An actor's place with the scheduler, which it leaves when this is dropped.
pub struct Membership<'a> {
    dispatcher: &'a Dispatcher,
    id: ActorId,
}

impl Membership<'_> {
    /// See [`Scheduler::answer`].
    pub fn answer(&self, request: u64, delivery: Option<Delivery>, held: Duration) {
        self.dispatcher.update(|state, now| {
            for delivery in state.scheduler.answer((self.id, request), delivery, held, now) {
                let _ = self.dispatcher.sender.send(delivery);
            }
        });
    }
}

impl Drop for Membership<'_> {
    fn drop(&mut self) {
        self.dispatcher.update(|state, _| {
            state.scheduler.leave(self.id);
            state.inboxes.remove(&self.id);
        });
    }
}
