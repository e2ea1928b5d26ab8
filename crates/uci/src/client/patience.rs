//! A time limit on an engine's answer.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

/// The longest single wait, and so how soon a cancellation is seen.
const SLICE: Duration = Duration::from_millis(50);
/// A longer gap means that this process was suspended, as by Ctrl-Z. The engine is not to blame.
const LONGEST_GAP: Duration = Duration::from_millis(500);

/// An allowance of time that runs down only while this process is running.
pub(crate) struct Patience<'a> {
    pub allowance: Duration,
    spent: Duration,
    checked: Instant,
    stop: &'a CancellationToken,
    /// Whether nobody wants the answer any more.
    pub is_abandoned: &'a dyn Fn() -> bool,
}

impl<'a> Patience<'a> {
    pub fn new(allowance: Duration, stop: &'a CancellationToken) -> Self {
        Self {
            allowance,
            spent: Duration::ZERO,
            checked: Instant::now(),
            stop,
            is_abandoned: &|| false,
        }
    }

    pub fn interrupted(&self) -> bool {
        self.stop.is_cancelled() || (self.is_abandoned)()
    }

    /// How long to wait next, or `None` once the allowance is spent.
    pub fn next_wait(&mut self) -> Option<Duration> {
        let now = Instant::now();
        self.spent += (now - self.checked).min(LONGEST_GAP);
        self.checked = now;
        self.allowance.checked_sub(self.spent).map(|left| left.min(SLICE))
    }
}
