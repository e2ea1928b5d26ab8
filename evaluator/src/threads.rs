//! Sharing work among threads, and taking the results in the work's own order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use outply_engine::EngineError;

/// How soon the stop flag is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Does the `jobs` on `threads` threads, each with its own worker from `new_worker`, and hands the results to
/// `take` in order. A worker returns `None` when it sees `halt`, which is raised once `stop` is or once
/// `take` has had enough. After `stop`, `take` also gets what was finished out of turn.
pub fn in_order<Job, Done: Send, Worker: FnMut(Job) -> Option<Done>>(
    jobs: impl Iterator<Item = Job> + Send,
    threads: usize,
    (stop, halt): (&AtomicBool, &AtomicBool),
    new_worker: impl Fn() -> Result<Worker, EngineError> + Sync,
    mut take: impl FnMut(Done) -> ControlFlow<()>,
) -> Result<(), EngineError> {
    let jobs = Mutex::new(jobs.enumerate());
    let next_job = || jobs.lock().expect("taking a job does not panic").next();
    let (sender, results) = crossbeam_channel::bounded(threads);
    std::thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, threads) {
            let (new_worker, next_job) = (&new_worker, &next_job);
            scope.spawn(move || {
                outply_model::use_threads(1);
                let mut worker = match new_worker() {
                    Ok(worker) => worker,
                    Err(error) => return drop(sender.send(Err(error))),
                };
                let mut work = || next_job().and_then(|(at, job)| Some((at, worker(job)?)));
                while work().is_some_and(|done| sender.send(Ok(done)).is_ok()) {}
            });
        }
        let results = results;
        let (mut early, mut due) = (BTreeMap::new(), 0);
        let mut collect = || loop {
            halt.fetch_or(stop.load(Ordering::Relaxed), Ordering::Relaxed);
            match results.recv_timeout(POLL_INTERVAL) {
                Ok(result) => early.extend([result?]),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let _ = std::mem::take(&mut early).into_values().try_for_each(&mut take);
                    return Ok(());
                }
            }
            while let Some(done) = early.remove(&due) {
                due += 1;
                if take(done).is_break() {
                    return Ok(());
                }
            }
        };
        let outcome = collect();
        halt.store(true, Ordering::Relaxed);
        outcome
    })
}
