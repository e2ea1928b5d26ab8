//! Sharing work among threads, and taking the results in the work's own order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;

use outply_uci::EngineError;
use tokio_util::sync::CancellationToken;

/// Does the `jobs` on `threads` threads, each with its own worker from `new_worker`, and hands the results to
/// `take` in order. A worker returns `None` once `halt` is cancelled: here, when `take` has had enough, or
/// by the caller, and then `take` also gets what was finished out of turn.
pub fn in_order<Job, Done: Send, Worker: FnMut(Job) -> Option<Done>>(
    jobs: impl Iterator<Item = Job> + Send,
    threads: usize,
    halt: &CancellationToken,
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
                    Err(_) if halt.is_cancelled() => return,
                    Err(error) => return drop(sender.send(Err(error))),
                };
                let mut work = || next_job().and_then(|(at, job)| Some((at, worker(job)?)));
                while work().is_some_and(|done| sender.send(Ok(done)).is_ok()) {}
            });
        }
        let _halts_on_return = halt.clone().drop_guard();
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for result in results {
            early.extend([result?]);
            while let Some(done) = early.remove(&due) {
                due += 1;
                if take(done).is_break() {
                    return Ok(());
                }
            }
        }
        let _ = early.into_values().try_for_each(take);
        Ok(())
    })
}
