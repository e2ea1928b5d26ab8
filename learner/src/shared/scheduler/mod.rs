//! Flow control: which actor gets the next rollout request, how large it is, and when its answer is trained on.
//!
//! The scheduler has no clock, thread or socket. Its caller tells it what has happened and when, and then
//! polls it for requests, so its tests can simulate a fleet. Two limits hold requests back:
//!
//! - Each actor has an [`Allowance`] of open groups, which follows its speed.
//! - The [`Policy`] bounds the groups of all actors that are requested and not yet trained on, and so bounds
//!   memory and policy lag.

mod allowance;
#[cfg(test)]
mod tests;
mod turns;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use self::allowance::{Allowance, RoundTrip};
use self::turns::Turns;
use crate::Config;

/// The batches that may be queued, so that actors work on through a train step or a checkpoint.
const QUEUED_BATCHES: usize = 4;
/// A request is late once it has taken this long, and four times as long as its actor's last. Its room, or
/// its turn, then goes to another actor, so a stopped actor holds nobody up.
const LATE: Duration = Duration::from_secs(3);
/// While room is short, an actor lets others go first for as long as it takes over this many groups. Slow
/// actors hold their room for longer, so many of them would otherwise crowd a fast one out.
const GIVES_WAY_GROUPS: u32 = 100;
const GIVES_WAY_AT_MOST: Duration = Duration::from_secs(10);

pub type ActorId = u64;

/// Work for an actor.
pub struct Request<Turn> {
    pub actor: ActorId,
    pub id: u64,
    pub size: usize,
    /// What it is to play, in a deterministic run.
    pub turn: Option<Turn>,
}

enum Policy<Turn, Answer> {
    /// A request is made whenever the window has room, and answers are trained on as they come.
    Window,
    /// The same, but the window is the groups that the present weights still have a use for.
    Synchronous(usize),
    /// Requests are the turns that the caller has offered, and answers are trained on in the turns' order.
    Deterministic(Turns<Turn, Answer>),
}

struct Open {
    id: u64,
    size: usize,
    turn: Option<u64>,
    is_late: bool,
    sent: Instant,
    /// When it was sent: its actor's open groups, its own included, and the groups that the fleet had answered.
    groups_open: usize,
    answered: u64,
}

struct Actor {
    allowance: Allowance,
    open: Vec<Open>,
    /// How long its last request took, and how much of that fell to each group that was open.
    last_took: Duration,
    group_took: Duration,
    /// Its place in the line.
    due: Instant,
}

pub struct Scheduler<Turn, Answer> {
    policy: Policy<Turn, Answer>,
    window: usize,
    request_size: usize,
    actors: BTreeMap<ActorId, Actor>,
    /// The actors that may have room for a request, in the order in which they get one.
    line: BTreeSet<(Instant, ActorId)>,
    /// The groups that are requested and not late, or answered and not yet released.
    taken: usize,
    /// A short queue, and all the allowances. Taking no more than this keeps the queue of a learner that
    /// cannot keep up short, and its groups fresh.
    wanted: usize,
    /// The groups that have been answered: the clock by which requests age.
    answered: u64,
    next_id: u64,
    next_sweep: Option<Instant>,
}

impl<Turn: Clone, Answer> Scheduler<Turn, Answer> {
    /// Actors and requests are numbered from `first_id`.
    pub fn new(config: &Config, first_id: u64) -> Self {
        Self {
            policy: match config.deterministic {
                true => Policy::Deterministic(Turns::default()),
                false => Policy::Window,
            },
            window: config.window(),
            request_size: config.request_size(),
            actors: BTreeMap::new(),
            line: BTreeSet::new(),
            taken: 0,
            wanted: QUEUED_BATCHES * config.grpo.groups_per_step,
            answered: 0,
            next_id: first_id,
            next_sweep: None,
        }
    }

    /// An actor has connected, which can run so many searches at once.
    pub fn join(&mut self, engines: usize, now: Instant) -> ActorId {
        let (id, actors) = (self.new_id(), self.actors.len() + 1);
        let allowance = Allowance::new(engines, self.request_size, self.window, actors);
        self.wanted += allowance.groups();
        let (last_took, group_took) = (Duration::ZERO, Duration::ZERO);
        self.actors
            .insert(id, Actor { allowance, open: Vec::new(), last_took, group_took, due: now });
        self.line.insert((now, id));
        id
    }

    /// An actor has gone, and will answer nothing more.
    pub fn leave(&mut self, id: ActorId) {
        let Some(actor) = self.actors.remove(&id) else { return };
        self.line.remove(&(actor.due, id));
        self.wanted -= actor.allowance.groups();
        actor
            .open
            .iter()
            .filter(|open| !open.is_late)
            .for_each(|it| self.give_up(it.size, it.turn));
    }

    /// Makes the run synchronous: from now on, at most so many groups may be requested and not yet released.
    pub fn limit(&mut self, groups: usize) {
        self.policy = Policy::Synchronous(groups);
    }

    /// Adds a turn to a deterministic run.
    pub fn offer(&mut self, turn: Turn) {
        if let Policy::Deterministic(turns) = &mut self.policy {
            turns.offer(turn);
        }
    }

    /// The next request to send, if there is room for one. Poll until there is none, after every other call
    /// and whenever answers are slow to come.
    pub fn poll(&mut self, now: Instant) -> Option<Request<Turn>> {
        self.sweep(now);
        loop {
            let &(_, id) = self.line.first()?;
            let actor = &self.actors[&id];
            let size = match self.policy {
                Policy::Window => actor.allowance.request_size(),
                Policy::Synchronous(needed) => {
                    actor.allowance.request_size().min(needed.saturating_sub(self.taken))
                }
                Policy::Deterministic(_) => self.request_size,
            };
            let groups_open = size + actor.open.iter().map(|open| open.size).sum::<usize>();
            if groups_open > actor.allowance.groups().max(size) {
                self.line.pop_first();
                continue;
            }
            let (number, turn) = match &mut self.policy {
                Policy::Window if self.taken + size > self.wanted.min(self.window) => return None,
                Policy::Synchronous(_) if size == 0 || self.taken >= self.wanted => return None,
                Policy::Window | Policy::Synchronous(_) => (None, None),
                Policy::Deterministic(turns) => Some(turns.claim()?).unzip(),
            };
            let (request, answered) = (self.new_id(), self.answered);
            let open = Open {
                id: request,
                size,
                turn: number,
                is_late: false,
                sent: now,
                groups_open,
                answered,
            };
            self.taken += size;
            self.line_up(id, now).open.push(open);
            return Some(Request { actor: id, id: request, size, turn });
        }
    }

    /// An actor has answered a request, which it `held` for part of the round trip. There is no `answer` if it
    /// was unusable. Returns the answers that are now to be trained on, in order.
    pub fn answer(
        &mut self,
        (id, request): (ActorId, u64),
        answer: Option<Answer>,
        held: Duration,
        now: Instant,
    ) -> Vec<Answer> {
        let Some(open) = self.close(id, request, held, now) else { return Vec::new() };
        let Some(answer) = answer else {
            if !open.is_late {
                self.give_up(open.size, open.turn);
            }
            return Vec::new();
        };
        // A late answer takes room again, so that no more is requested until the queue has shrunk.
        self.taken += if open.is_late { open.size } else { 0 };
        match (&mut self.policy, open.turn) {
            (Policy::Deterministic(turns), Some(number)) => turns.answer(number, answer),
            _ => vec![answer],
        }
    }

    /// The answer to a request of so many groups has been trained on.
    pub fn release(&mut self, groups: usize) {
        self.taken -= groups;
    }

    /// Takes a request off its actor, whose speed it shows.
    fn close(&mut self, id: ActorId, request: u64, held: Duration, now: Instant) -> Option<Open> {
        let actor = self.actors.get_mut(&id)?;
        let open = actor.open.remove(actor.open.iter().position(|open| open.id == request)?);
        self.answered += open.size as u64;
        let took = now - open.sent;
        (actor.last_took, actor.group_took) = (took, took / open.groups_open as u32);
        self.wanted -= actor.allowance.groups();
        actor.allowance.update(&RoundTrip {
            open: open.groups_open,
            age: self.answered - open.answered,
            seconds: took.as_secs_f64(),
            network_seconds: took.saturating_sub(held).as_secs_f64(),
        });
        self.wanted += actor.allowance.groups();
        if !self.line.contains(&(actor.due, id)) {
            self.line_up(id, now);
        }
        Some(open)
    }

    fn line_up(&mut self, id: ActorId, now: Instant) -> &mut Actor {
        let actor = self.actors.get_mut(&id).expect("the actor has not left");
        self.line.remove(&(actor.due, id));
        actor.due = now + (actor.group_took * GIVES_WAY_GROUPS).min(GIVES_WAY_AT_MOST);
        self.line.insert((actor.due, id));
        actor
    }

    /// Gives up on the requests that have become late.
    fn sweep(&mut self, now: Instant) {
        if self.next_sweep.is_some_and(|due| now < due) {
            return;
        }
        self.next_sweep = Some(now + LATE / 4);
        let mut late = Vec::new();
        for Actor { open, last_took, .. } in self.actors.values_mut() {
            let allowed = LATE.max(4 * *last_took);
            for open in open.iter_mut().filter(|it| !it.is_late && now > it.sent + allowed) {
                open.is_late = true;
                late.push((open.size, open.turn));
            }
        }
        late.into_iter().for_each(|(size, turn)| self.give_up(size, turn));
    }

    /// Frees a request's room, and offers its turn again.
    fn give_up(&mut self, size: usize, turn: Option<u64>) {
        self.taken -= size;
        if let (Policy::Deterministic(turns), Some(number)) = (&mut self.policy, turn) {
            turns.offer_again(number);
        }
    }

    fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }
}
