//! The window: how many groups may be requested and not yet trained on, among all actors.
//!
//! It grows and shrinks with the actors' allowances, so that a learner that cannot keep up gathers a short
//! queue and not a long one. It never passes [`Config::window`], which bounds policy lag.

use tokio::sync::{Mutex, watch};

use crate::Config;

/// The batches that may be queued, so that actors work on through a train step or a checkpoint.
const QUEUED_BATCHES: usize = 4;

/// What actors and queue ask for, and what requests have taken, in groups.
struct Demand {
    wanted: usize,
    taken: usize,
}

pub struct Window {
    limit: usize,
    demand: watch::Sender<Demand>,
    /// Serves the waiters in turn.
    line: Mutex<()>,
}

/// Room in the window, which is free again when this is dropped.
pub struct Permit {
    groups: usize,
    demand: watch::Sender<Demand>,
}

/// What one actor adds to the window's size, until this is dropped.
pub struct Share {
    groups: usize,
    demand: watch::Sender<Demand>,
}

impl Window {
    pub fn new(config: &Config) -> Self {
        let demand = Demand { wanted: QUEUED_BATCHES * config.grpo.groups_per_step, taken: 0 };
        Self { limit: config.window(), demand: watch::Sender::new(demand), line: Mutex::new(()) }
    }

    /// Waits for room. `groups` must be at most [`Config::request_size`].
    pub async fn acquire(&self, groups: usize) -> Permit {
        let _first_in_line = self.line.lock().await;
        let fits = |demand: &Demand| demand.taken + groups <= demand.wanted.min(self.limit);
        drop(self.demand.subscribe().wait_for(fits).await);
        self.demand.send_modify(|demand| demand.taken += groups);
        Permit { groups, demand: self.demand.clone() }
    }

    pub fn share(&self) -> Share {
        Share { groups: 0, demand: self.demand.clone() }
    }
}

impl Share {
    pub fn set(&mut self, groups: usize) {
        let before = std::mem::replace(&mut self.groups, groups);
        self.demand.send_modify(|demand| demand.wanted = demand.wanted + groups - before);
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.demand.send_modify(|demand| demand.taken -= self.groups);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Takes all the room that there is, ten groups at a time.
    async fn fill(window: &Window, permits: &mut Vec<Permit>) -> usize {
        while let Ok(permit) = tokio::time::timeout(Duration::ZERO, window.acquire(10)).await {
            permits.push(permit);
            tokio::task::yield_now().await;
        }
        10 * permits.len()
    }

    #[tokio::test]
    async fn it_follows_the_allowances_up_to_the_limit_that_the_lag_sets() {
        let mut config = Config::default();
        (config.grpo.groups_per_step, config.grpo.max_lag) = (10, 59);
        let (window, mut permits) = (Window::new(&config), Vec::new());
        assert_eq!(fill(&window, &mut permits).await, 40, "four batches");
        let [mut near, mut far] = [window.share(), window.share()];
        near.set(30);
        assert_eq!(fill(&window, &mut permits).await, 70);
        far.set(1000);
        assert_eq!(fill(&window, &mut permits).await, 200, "half of the 40 steps that are left");
        drop(far);
        permits.clear();
        assert_eq!(fill(&window, &mut permits).await, 70);
    }
}
