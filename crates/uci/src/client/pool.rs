//! Stockfish processes that share a queue of searches.

use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender, bounded};
use outply_chess::Centipawns;
use tokio_util::sync::CancellationToken;

use crate::client::scorer::{Answer, Job, Scorer, Shared};
use crate::client::search::{Hash, Query};
use crate::{EngineCommand, EngineError, Search};

const STOP_POLL: std::time::Duration = std::time::Duration::from_millis(50);
const SEARCHES_PER_JOB: usize = 16;
/// The fewest and the most searches of a request that share one clearing of the hash, and so one engine.
const SEARCHES_PER_CLEARING: (usize, usize) = (8, 32);
const QUEUED_JOBS_PER_ENGINE: usize = 256;

/// Supervised Stockfish processes that score moves.
///
/// A score of [`Self::submit`] depends only on the [`Search`] and on [`Self::version`]: not on the size of
/// the pool, on other searches, or on a restart. An engine that crashes or hangs is replaced and its searches
/// are tried again. Dropping the pool ends its processes.
///
/// ```
/// use outply_uci::{Pool, Search, find_stockfish};
///
/// let pool = Pool::start(&find_stockfish(None)?, 1)?;
/// let game = outply_chess::Game::new();
/// let moves = vec![game.parse_uci("e2e4")?, game.parse_uci("g2g4")?];
/// let scores = pool.submit(vec![Search { game, moves, depth: 2 }]).wait()?;
/// assert!(scores[0][0] > scores[0][1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pool {
    engines: Arc<Engines>,
    /// Abandons the searches of this handle.
    stop: CancellationToken,
}

struct Engines {
    shared: Arc<Shared>,
    version: String,
    queue: Sender<Job>,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    /// Starts `engines` processes, at least one, and waits until all are ready.
    pub fn start(stockfish: &Path, engines: usize) -> Result<Self, EngineError> {
        Self::start_with(&EngineCommand::program(stockfish), engines)
    }

    /// Like [`Self::start`], with arguments, options or timeouts.
    pub fn start_with(command: &EngineCommand, engines: usize) -> Result<Self, EngineError> {
        Self::start_shared(Shared::new(command, false), engines)
    }

    pub(crate) fn start_shared(shared: Shared, engines: usize) -> Result<Self, EngineError> {
        let shared = Arc::new(shared);
        let processes = thread::scope(|scope| {
            let starting: Vec<_> =
                (0..engines.max(1)).map(|_| scope.spawn(|| shared.start_stockfish())).collect();
            let started = starting.into_iter().map(|t| t.join().expect("starting does not panic"));
            started.collect::<Result<Vec<_>, _>>()
        })?;
        let version = processes[0].name.clone();
        let (queue, jobs) = bounded(QUEUED_JOBS_PER_ENGINE * processes.len());
        let threads = processes.into_iter().map(|process| {
            let scorer = Scorer::new(Arc::clone(&shared), process, jobs.clone());
            let thread = thread::Builder::new().name("scorer".into());
            thread.spawn(move || scorer.run()).expect("a thread can be started")
        });
        let engines = Engines { threads: threads.collect(), shared, version, queue };
        Ok(Self { engines: engines.into(), stop: CancellationToken::new() })
    }

    /// A pool of no engines, for a caller that will submit no search. Its version is empty.
    pub fn empty() -> Self {
        let shared = Shared::new(&EngineCommand::program(""), false).into();
        let engines =
            Engines { shared, version: String::new(), queue: bounded(0).0, threads: Vec::new() };
        Self { engines: engines.into(), stop: CancellationToken::new() }
    }

    /// The same engines, for a caller who may give up. Cancelling `stop` abandons that caller's searches.
    pub fn until(&self, stop: CancellationToken) -> Self {
        Self { engines: self.engines.clone(), stop }
    }

    /// The name that the engine gave, such as `Stockfish 15.1`. Versions share a scale, but judge differently.
    pub fn version(&self) -> &str {
        &self.engines.version
    }

    /// How many searches can run at once.
    pub fn engines(&self) -> usize {
        self.engines.threads.len()
    }

    /// Queues searches and returns. It blocks only while the queue is full, which takes 256
    /// submissions or 4,096 searches for each engine. Large submissions cost least for each search.
    pub fn submit(&self, searches: Vec<Search>) -> Pending {
        self.submit_for(&searches, self.engines.shared.best_only)
    }

    /// Asks for the best move alone, or for every move's score.
    pub(crate) fn submit_for(&self, searches: &[Search], best_only: bool) -> Pending {
        self.queue_jobs(searches, self.job_size(searches), Hash::Cleared, best_only)
    }

    /// A small submission is still spread over the engines.
    fn job_size(&self, searches: &[Search]) -> usize {
        searches.len().div_ceil(2 * self.engines().max(1)).clamp(1, SEARCHES_PER_JOB)
    }

    /// Like [`Self::submit`], and the fastest, because the hash is never cleared. A score may therefore
    /// depend on whatever its engine searched before.
    pub fn submit_unrepeatable(&self, searches: Vec<Search>) -> Pending {
        self.queue_jobs(&searches, self.job_size(&searches), Hash::Kept, false)
    }

    /// Like [`Self::submit`], and about twice as fast for shallow searches, because the hash is not cleared
    /// before each. The same request gives the same scores again, whatever the pool and after a restart,
    /// but a score also depends on the searches before it in the request.
    pub fn submit_request(&self, searches: Vec<Search>) -> Pending {
        // Several engines can share a request, in parts that do not depend on how many there are.
        let (fewest, most) = SEARCHES_PER_CLEARING;
        self.queue_jobs(
            &searches,
            (searches.len() / 4).clamp(fewest, most),
            Hash::Repeatable,
            false,
        )
    }

    fn queue_jobs(&self, searches: &[Search], size: usize, hash: Hash, best_only: bool) -> Pending {
        let jobs = searches.len().div_ceil(size);
        // There is room for every answer, so an engine never waits for its reader.
        let (reply, answers) = bounded(jobs);
        let wanted = Arc::new(());
        for (index, chunk) in searches.chunks(size).enumerate() {
            let mut next = if hash == Hash::Repeatable { Hash::Cleared } else { hash };
            let query = |search: &Search| {
                let mut query = Query::new(search, best_only, next)?;
                if !search.moves.is_empty() {
                    next = hash;
                }
                if self.engines.shared.best_only {
                    query.limit_lines();
                }
                Ok(query)
            };
            match chunk.iter().map(query).collect() {
                Ok(queries) => drop(self.engines.queue.send(Job {
                    index,
                    queries,
                    scores: Vec::with_capacity(chunk.len()),
                    reply: reply.clone(),
                    wanted: Arc::downgrade(&wanted),
                    abandoned: None,
                })),
                Err(error) => {
                    let _ = reply.send(Err(error));
                    break;
                }
            }
        }
        Pending { jobs, answers, stop: self.stop.clone(), _wanted: wanted }
    }
}

impl Drop for Engines {
    fn drop(&mut self) {
        self.shared.closing.cancel();
        // Closing the queue wakes the idle threads.
        self.queue = bounded(0).0;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// Scores on their way. Dropping this cancels the searches that no engine has been given yet.
#[must_use = "dropping it cancels the searches"]
pub struct Pending {
    jobs: usize,
    answers: Receiver<Answer>,
    stop: CancellationToken,
    _wanted: Arc<()>,
}

impl Pending {
    /// Waits for the scores: for each search, one for each move, in the order given, for the mover.
    pub fn wait(self) -> Result<Vec<Vec<Centipawns>>, EngineError> {
        let known = |scores: Vec<Option<_>>| scores.into_iter().flatten().collect();
        Ok(self.wait_for_lines()?.into_iter().map(known).collect())
    }

    pub(crate) fn wait_for_lines(self) -> Result<Vec<Vec<Option<Centipawns>>>, EngineError> {
        let (mut jobs, mut left) = (vec![Vec::new(); self.jobs], self.jobs);
        while left > 0 {
            match self.answers.recv_timeout(STOP_POLL) {
                _ if self.stop.is_cancelled() => {
                    return Err(EngineError::Interrupted);
                }
                Ok(answer) => {
                    let (index, scores) = answer?;
                    (jobs[index], left) = (scores, left - 1);
                }
                Err(error) if error.is_timeout() => {}
                Err(_) => return Err(EngineError::Interrupted),
            }
        }
        Ok(jobs.into_iter().flatten().collect())
    }
}
