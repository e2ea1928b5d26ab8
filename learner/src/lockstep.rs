//! The rollout requests of a deterministic run, in which nothing may depend on timing.
//!
//! - The training thread alone issues requests: one for each delivery that it has taken. So the weights
//!   that a request is played with follow from the training so far.
//! - A request carries its games and its seed, and its answer brings the games back. So every actor gives
//!   the same answer, and one that is lost can be asked of another.
//! - Answers are passed on in the order of their requests.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use crossbeam_channel::Sender;
use outply_formats::FormatError;
use outply_proto::wire;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokio::sync::watch;

use crate::Config;
use crate::actor_setup::ActorSetup;
use crate::delivery::Delivery;
use crate::publisher::Snapshot;
use crate::sync::locked;

/// A request, and the weights that it is to be played with.
pub struct Turn {
    number: u64,
    pub request: wire::Order,
    pub weights: Arc<Snapshot>,
}

struct Turns {
    rng: ChaCha8Rng,
    issued: u64,
    unclaimed: BTreeMap<u64, Arc<Turn>>,
    /// Answers that came before an earlier request's, with the games that go on.
    early: BTreeMap<u64, (Delivery, Vec<wire::ActiveGame>)>,
    passed_on: u64,
    /// For each delivery that the training thread has yet to take, the games that go on.
    games: VecDeque<Vec<wire::ActiveGame>>,
}

impl Turns {
    fn is_answered(&self, number: u64) -> bool {
        number < self.passed_on || self.early.contains_key(&number)
    }
}

pub struct Lockstep {
    /// How many requests are open at once, and their size.
    pub width: usize,
    size: usize,
    actor_setup: Arc<ActorSetup>,
    deliveries: Sender<Delivery>,
    turns: Mutex<Turns>,
    offered: watch::Sender<()>,
}

impl Lockstep {
    pub fn new(
        config: &Config,
        deliveries: Sender<Delivery>,
        actor_setup: Arc<ActorSetup>,
        seed: u64,
    ) -> Self {
        let size = config.request_size();
        let turns = Turns {
            rng: ChaCha8Rng::seed_from_u64(seed),
            issued: 0,
            unclaimed: BTreeMap::new(),
            early: BTreeMap::new(),
            passed_on: 0,
            games: VecDeque::new(),
        };
        let width = config.play.games.min(config.window()) / size;
        Self {
            width,
            size,
            actor_setup,
            deliveries,
            turns: Mutex::new(turns),
            offered: Default::default(),
        }
    }

    /// Issues the first requests, or else one for each of the deliveries just `taken`.
    pub fn refill(
        &self,
        taken: usize,
        template: &wire::Order,
        weights: &Arc<Snapshot>,
    ) -> Result<(), FormatError> {
        let turns = &mut *locked(&self.turns);
        let (are_first, max_plies) =
            (turns.issued == 0, self.actor_setup.settings.max_plies as u32);
        for _ in 0..if are_first { self.width } else { taken } {
            let mut games = turns.games.pop_front().unwrap_or_default();
            for position in self.actor_setup.start_positions(self.size - games.len())? {
                // The first games are cut short at random, as an actor's own are.
                let plies_left =
                    if are_first { turns.rng.random_range(1..=max_plies) } else { max_plies };
                games.push(wire::ActiveGame { position: Some(position), plies_left });
            }
            let (count, seed, version) =
                (self.size as u32, Some(turns.rng.random()), weights.version);
            let request = wire::Order { count, games, seed, version, ..template.clone() };
            let turn = Turn { number: turns.issued, request, weights: weights.clone() };
            turns.unclaimed.insert(turn.number, Arc::new(turn));
            turns.issued += 1;
            self.offered.send_replace(());
        }
        Ok(())
    }

    /// Waits for a request that no actor is working on, and takes the oldest.
    pub async fn claim(self: &Arc<Self>) -> Claim {
        let mut offered = self.offered.subscribe();
        loop {
            if let Some((_, turn)) = locked(&self.turns).unclaimed.pop_first() {
                return Claim { lockstep: self.clone(), turn, is_held: true };
            }
            offered.changed().await.expect("the sender is in `self`");
        }
    }
}

/// An actor's hold on a request. If it is dropped without an answer, the request is offered again.
pub struct Claim {
    lockstep: Arc<Lockstep>,
    pub turn: Arc<Turn>,
    is_held: bool,
}

impl Claim {
    /// Lets other actors take the request too. The first answer counts.
    pub fn release(&mut self) {
        let mut turns = locked(&self.lockstep.turns);
        if std::mem::take(&mut self.is_held) && !turns.is_answered(self.turn.number) {
            turns.unclaimed.insert(self.turn.number, self.turn.clone());
            self.lockstep.offered.send_replace(());
        }
    }

    /// `games` are those that go on. One that another actor could not play is left out.
    pub fn answer(&self, delivery: Delivery, games: &[wire::ActiveGame]) {
        let Lockstep { size, deliveries, turns, .. } = &*self.lockstep;
        let is_playable = |game: &&wire::ActiveGame| {
            game.plies_left > 0
                && game.position.as_ref().is_some_and(|position| position.game().is_ok())
        };
        let games = games.iter().take(*size).filter(is_playable).cloned().collect();
        let turns = &mut *locked(turns);
        if turns.is_answered(self.turn.number) {
            return;
        }
        turns.unclaimed.remove(&self.turn.number);
        turns.early.insert(self.turn.number, (delivery, games));
        while let Some((delivery, games)) = turns.early.remove(&turns.passed_on) {
            turns.passed_on += 1;
            turns.games.push_back(games);
            let _ = deliveries.send(delivery);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}
