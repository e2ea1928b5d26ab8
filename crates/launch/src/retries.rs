//! Telling a passing fault from one that repeats.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The pauses before this many new tries add up to about half a minute.
const MOST: u32 = 7;

/// Counts the failures that follow each other with no work done between them.
#[derive(Default)]
pub struct Retries {
    in_a_row: u32,
}

impl Retries {
    /// How long to wait before the next try, or `None` once the fault has repeated too often.
    /// `has_worked` is whether the try that failed got anything done first.
    pub fn after_failure(&mut self, has_worked: bool) -> Option<Duration> {
        self.in_a_row = if has_worked { 1 } else { self.in_a_row + 1 };
        (self.in_a_row <= MOST).then(|| FIRST_PAUSE * (1 << (self.in_a_row - 1)))
    }
}

/// Sleeps for `length`, or until `stop` is cancelled. Returns whether it was.
pub fn pause(stop: &CancellationToken, length: Duration) -> bool {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let cancelled = async { tokio::time::timeout(length, stop.cancelled()).await.is_ok() };
    runtime.expect("a timer needs no resources").block_on(cancelled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_until_it_gives_up_and_work_starts_them_again() {
        let mut retries = Retries::default();
        let mut pause = |has_worked| retries.after_failure(has_worked).map(|it| it.as_millis());
        assert_eq!([false, false, true].map(&mut pause), [250, 500, 250].map(Some));
        assert_eq!([false; 6].map(&mut pause), [500, 1000, 2000, 4000, 8000, 16_000].map(Some));
        assert_eq!(pause(false), None);
    }
}
