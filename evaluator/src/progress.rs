//! Evidence that a job is moving on, which renews its lease.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

/// A count of small pieces of finished work, such as forward passes. Its clones share the count.
#[derive(Clone, Default)]
pub struct Progress(Arc<AtomicU64>);

impl Progress {
    pub fn advance(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub fn count(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Does `work`, and meanwhile calls `report` at each `interval` in which `count` has changed. So work that
/// hangs reports nothing.
pub fn reporting<T>(
    interval: Duration,
    count: impl Fn() -> u64 + Send,
    report: impl Fn() + Send,
    work: impl FnOnce() -> T,
) -> T {
    std::thread::scope(|scope| {
        let (_working, done) = crossbeam_channel::bounded::<()>(0);
        let mut last = count();
        scope.spawn(move || {
            while done.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                if std::mem::replace(&mut last, count()) != last {
                    report();
                }
            }
        });
        work()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_that_advances_is_reported() {
        let (progress, (report, reports)) = (Progress::default(), crossbeam_channel::unbounded());
        let interval = Duration::from_millis(1);
        reporting(
            interval,
            || progress.count(),
            || report.send(()).unwrap(),
            || {
                for _ in 0..3 {
                    assert!(reports.recv_timeout(20 * interval).is_err());
                    progress.advance();
                    reports.recv().unwrap();
                }
            },
        );
    }
}
