//! The seconds that count against a run's budget: those in which data kept coming.
//!
//! A learner that is faster than its actors waits a little for every batch, and that time counts. A pause
//! that is far longer than the usual ones does not, whether the actors were away or the learner itself was
//! suspended. Nor does the wait for the first data.

use std::collections::VecDeque;
use std::time::Instant;

/// An interval of up to this many seconds always counts in full.
const USUAL_SECONDS: f64 = 1.0;
/// So does one of up to this many times the longest recent one, which lets a slow run find its pace.
const GROWTH: f64 = 4.0;
const RECENT: usize = 64;

#[derive(Default)]
pub struct Clock {
    last_beat: Option<Instant>,
    /// What the latest intervals counted for.
    recent: VecDeque<f64>,
}

impl Clock {
    /// Notes that data has come or a step is due. Returns the seconds that count since it was last called.
    pub fn beat(&mut self, now: Instant) -> f64 {
        let Some(last) = self.last_beat.replace(now) else { return 0.0 };
        let most = self.recent.iter().map(|seconds| GROWTH * seconds).fold(USUAL_SECONDS, f64::max);
        let counted = (now - last).as_secs_f64().min(most);
        self.recent.truncate(RECENT - 1);
        self.recent.push_front(counted);
        counted
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn counted<const N: usize>(intervals: [f64; N]) -> [f64; N] {
        let (mut clock, mut now) = (Clock::default(), Instant::now());
        intervals.map(|seconds| {
            now += Duration::from_secs_f64(seconds);
            clock.beat(now)
        })
    }

    #[test]
    fn the_first_wait_and_a_long_pause_spend_next_to_nothing() {
        assert_eq!(counted([300.0, 0.125, 0.25, 20.0, 0.125]), [0.0, 0.125, 0.25, 1.0, 0.125]);
    }

    #[test]
    fn a_run_that_is_always_slow_soon_counts_all_its_time() {
        assert_eq!(counted([30.0; 6]), [0.0, 1.0, 4.0, 16.0, 30.0, 30.0]);
    }
}
