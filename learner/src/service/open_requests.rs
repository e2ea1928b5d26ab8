//! The rollout requests that one actor has not answered, and what follows from its answers.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use outply_proto::wire;

use crate::Config;
use crate::allowance::{Allowance, RoundTrip};
use crate::lockstep::Claim;
use crate::window::{Permit, Share};

/// A request leaves the window once it has taken this long, and four times as long as the actor's last.
/// A stopped actor therefore holds nobody up.
pub const LATE: Duration = Duration::from_secs(3);

pub struct OpenRequest {
    pub id: u64,
    pub version: u64,
    /// Whether it is for scored positions, and not for groups.
    pub is_for_positions: bool,
    pub group_depth: u32,
    pub count: usize,
    pub sent: Instant,
    /// Its place in the dispatcher's window, until it is late.
    pub window: Option<Permit>,
    /// What it has instead in a deterministic run.
    pub claim: Option<Claim>,
    /// When it was sent: the actor's open groups, and the groups that the fleet had answered for.
    open: usize,
    answered: u64,
}

pub struct OpenRequests {
    requests: VecDeque<OpenRequest>,
    allowance: Allowance,
    share: Share,
    /// The games that the actor keeps going, and those of them that have ended and not been replaced.
    games: usize,
    games_ended: usize,
    last_took: Duration,
}

impl OpenRequests {
    pub fn new(config: &Config, engines: usize, mut share: Share) -> Self {
        let allowance = Allowance::new(config, engines);
        share.set(allowance.groups());
        Self {
            requests: VecDeque::new(),
            allowance,
            share,
            games: config.play.games,
            games_ended: 0,
            last_took: Duration::ZERO,
        }
    }

    pub fn count(&self) -> usize {
        self.requests.len()
    }

    fn groups(&self) -> usize {
        self.requests.iter().map(|request| request.count).sum()
    }

    /// The size of the next request, if the actor has room for one.
    pub fn room(&self) -> Option<usize> {
        self.allowance.next_request(self.groups())
    }

    /// Notes a request, and returns how many start positions must go with it. Each open group needs a game
    /// of its own. `answered` is the fleet's count.
    pub fn open(
        &mut self,
        order: &wire::Order,
        window: Option<Permit>,
        claim: Option<Claim>,
        answered: u64,
    ) -> usize {
        let open = self.groups() + order.count as usize;
        self.requests.push_back(OpenRequest {
            id: order.id,
            version: order.version,
            is_for_positions: order.surveys,
            group_depth: order.group_depth,
            count: order.count as usize,
            sent: Instant::now(),
            window,
            claim,
            open,
            answered,
        });
        let more_games = open.saturating_sub(self.games);
        self.games += more_games;
        more_games + std::mem::take(&mut self.games_ended)
    }

    /// Takes the request that a batch answers. `count_answered` adds its size to the fleet's count.
    pub fn close(
        &mut self,
        batch: &wire::Batch,
        count_answered: impl FnOnce(usize) -> u64,
    ) -> Option<OpenRequest> {
        let at = self.requests.iter().position(|open| open.id == batch.order)?;
        let request = self.requests.remove(at)?;
        self.last_took = request.sent.elapsed();
        self.games_ended = (self.games_ended + batch.games_ended as usize).min(self.games);
        let seconds = self.last_took.as_secs_f64();
        // `max` comes first because it also drops NaN.
        let held = batch.held_seconds.map_or(seconds, |held| f64::from(held).max(0.0).min(seconds));
        self.allowance.update(&RoundTrip {
            open: request.open,
            age: count_answered(request.count) - request.answered,
            seconds,
            network_seconds: seconds - held,
        });
        self.share.set(self.allowance.groups());
        Some(request)
    }

    pub fn release_late(&mut self) {
        let allowed = LATE.max(4 * self.last_took);
        for late in self.requests.iter_mut().filter(|open| open.sent.elapsed() > allowed) {
            late.window = None;
            late.claim.iter_mut().for_each(Claim::release);
        }
    }
}
