//! How many groups one actor may have open: its share of the window.
//!
//! A group goes stale while other groups are trained on, so its age is counted in the groups that the
//! whole fleet delivers. An actor works through its requests in order, so that age is proportional to
//! what it has open. Holding every actor to the same age therefore shares the window in proportion to
//! speed: a slow actor gets small requests, which come back fresh, and it takes no room from a fast one.

use outply_run::config::REQUESTS_PER_ACTOR;

/// The age that answers may have, as a share of the window. Below 1, the allowances add up to less than
/// the window, and actors wait for each other only when the learner is the limit.
const AGE_SHARE: f64 = 0.8;
/// An actor holds no more work than this, even when it is alone, because a faster one may join.
const MAX_SECONDS: f64 = 4.0;
/// The largest of an actor's first requests, before its speed is known.
const FIRST_REQUEST: usize = 4;
/// Bounds on what an actor's own claims can get it.
const MAX_ENGINES: usize = 256;
const MAX_GROUPS: f64 = 16_384.0;

/// What one answered request shows of its actor.
pub struct RoundTrip {
    /// The actor's open groups when the request was sent, its own included.
    pub open: usize,
    /// The groups that the whole fleet delivered meanwhile, its own included.
    pub age: u64,
    pub seconds: f64,
    /// The part of `seconds` that the request and its answer spent on the network.
    pub network_seconds: f64,
}

pub struct Allowance {
    groups: f64,
    engines: usize,
    /// The requests that keep the actor busy. A small one occupies a single engine.
    requests: usize,
    largest_request: usize,
    target_age: f64,
}

impl Allowance {
    /// Of one among so many `actors`. It begins with no more than an even share, so that a crowd of slow ones
    /// soon show their speed.
    pub fn new(engines: usize, largest_request: usize, window: usize, actors: usize) -> Self {
        let engines = engines.clamp(1, MAX_ENGINES);
        let requests = REQUESTS_PER_ACTOR.max(engines + 1);
        let first = (window / actors).clamp(1, FIRST_REQUEST.min(largest_request));
        Self {
            groups: (requests * first) as f64,
            engines,
            requests,
            largest_request,
            target_age: AGE_SHARE * window as f64,
        }
    }

    pub fn groups(&self) -> usize {
        self.groups as usize
    }

    pub fn request_size(&self) -> usize {
        (self.groups() / self.requests).clamp(1, self.largest_request)
    }

    pub fn update(&mut self, trip: &RoundTrip) {
        let (open, seconds) = (trip.open as f64, trip.seconds.max(1e-6));
        // How many times as much could have been open, and still have come back in time.
        let slack = (self.target_age / trip.age as f64).min(MAX_SECONDS / seconds);
        // Less may have been open than was allowed, so a quick answer never lowers the allowance.
        let fresh = if slack < 1.0 { open * slack } else { (open * slack).max(self.groups) };
        // By Little's law the actor's speed is open / seconds. At that speed, this much is on the network.
        let travelling = open / seconds * trip.network_seconds;
        let busy = (self.requests * self.largest_request) as f64 + travelling;
        let wanted = fresh.min(busy).min(3.0 * self.groups).min(MAX_GROUPS);
        // Half a step damps the noise. Rounding towards `wanted` lets it arrive.
        let step = (wanted.round() - self.groups) / 2.0;
        self.groups += step.abs().ceil().copysign(step);
        self.groups = self.groups.max(self.engines as f64);
    }
}
