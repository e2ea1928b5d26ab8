//! One of a pool's threads, which owns one Stockfish and replaces it when it fails.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use backon::{BlockingRetryable, ExponentialBuilder};
use crossbeam_channel::{Receiver, Sender};
use outply_chess::Centipawns;
use tokio_util::sync::CancellationToken;

use crate::client::handshake;
use crate::client::info::{self, Line, Score};
use crate::client::patience::Patience;
use crate::client::process::Process;
use crate::client::scale::Scale;
use crate::client::search::{MULTI_PV, Query};
use crate::client::spawn::Group;
use crate::{EngineCommand, EngineError};

/// How often one search may take its engine down.
const MAX_ATTEMPTS: u32 = 3;
/// The first pause before a restart. It doubles while failures follow each other.
const BACK_OFF: Duration = Duration::from_millis(50);
/// One job is searched while the next waits in the pipe, so Stockfish never waits for this thread.
const JOBS_IN_FLIGHT: usize = 2;
/// Stockfish flushes several times a search. Waking for each flush costs both sides a context
/// switch, so while it has this many searches in hand its output is left to gather for a nap.
const NAP_BACKLOG: usize = 10;
const NAP: Duration = Duration::from_millis(4);

/// A search that nobody waits for may go on this long. After that a new process is the quicker way to be rid of it.
const ABANDONED_GRACE: Duration = Duration::from_millis(300);

/// A job's place in its submission, and the scores of each of its searches.
pub(crate) type Answer = Result<(usize, Vec<Vec<Option<Centipawns>>>), EngineError>;

/// A few searches of one submission, which go to one engine in one write.
pub(crate) struct Job {
    pub index: usize,
    pub queries: Vec<Query>,
    /// Those of the queries that have been answered, which are the first.
    pub scores: Vec<Vec<Option<Centipawns>>>,
    pub reply: Sender<Answer>,
    /// Dead once nobody waits for the answer.
    pub wanted: Weak<()>,
    /// When it was first seen to be dead.
    pub abandoned: Option<Instant>,
}

/// What the threads of a pool share.
pub(crate) struct Shared {
    pub command: EngineCommand,
    /// Its engines search for the best move alone, which is far quicker than scoring each.
    pub best_only: bool,
    pub closing: CancellationToken,
}

impl Shared {
    pub fn new(command: &EngineCommand, best_only: bool) -> Self {
        let lines = if best_only { 1 } else { MULTI_PV };
        // Clearing the table before each search costs time in proportion to its size.
        let command = command.clone().with_option("Hash", 1).with_option("MultiPV", lines);
        Self { command, best_only, closing: CancellationToken::new() }
    }

    pub fn start_stockfish(&self) -> Result<Process, EngineError> {
        let named = |name: &str| name.to_ascii_lowercase().contains("stockfish");
        match handshake::start(&self.command, Group::Callers, &self.closing) {
            Ok((process, _)) if named(&process.name) => Ok(process),
            Ok((process, _)) => Err(EngineError::NotStockfish(process.name.clone())),
            Err(EngineError::Option { engine, .. }) if !named(&engine) => {
                Err(EngineError::NotStockfish(engine))
            }
            Err(error) => Err(error),
        }
    }
}

pub(crate) struct Scorer {
    shared: Arc<Shared>,
    version: String,
    scale: Scale,
    queue: Receiver<Job>,
    /// Every query of these jobs has been sent to `process`, if there is one.
    jobs: VecDeque<Job>,
    process: Option<Process>,
    failures_in_a_row: u32,
}

impl Scorer {
    pub fn new(shared: Arc<Shared>, process: Process, queue: Receiver<Job>) -> Self {
        let version = process.name.clone();
        let (scale, jobs) = (Scale::of(&version), VecDeque::new());
        Self { shared, version, scale, queue, jobs, process: Some(process), failures_in_a_row: 0 }
    }

    pub fn run(mut self) {
        while self.take_jobs() {
            let process = self.process.take().map_or_else(|| self.restart(), Ok);
            match process {
                Ok(mut process) => match self.hear_search(&mut process) {
                    Ok(()) => (self.process, self.failures_in_a_row) = (Some(process), 0),
                    Err(EngineError::Interrupted) if self.shared.closing.is_cancelled() => {
                        return;
                    }
                    Err(EngineError::Interrupted) => {
                        self.jobs.retain(|job| job.wanted.strong_count() > 0)
                    }
                    Err(error) => self.blame_search(error),
                },
                Err(error) => {
                    self.jobs.drain(..).for_each(|job| drop(job.reply.send(Err(error.clone()))));
                }
            }
        }
    }

    /// Tops up the jobs in flight, waiting only if there is none. False once the pool has closed.
    fn take_jobs(&mut self) -> bool {
        while self.jobs.len() < JOBS_IN_FLIGHT {
            let idle = self.jobs.is_empty();
            let next = if idle { self.queue.recv().ok() } else { self.queue.try_recv().ok() };
            let Some(job) = next else { break };
            if job.wanted.strong_count() > 0 {
                self.process.iter_mut().for_each(|process| send(process, &job));
                self.jobs.push_back(job);
            }
        }
        !self.jobs.is_empty() && !self.shared.closing.is_cancelled()
    }

    /// Reads the answer to the oldest search in flight.
    fn hear_search(&mut self, process: &mut Process) -> Result<(), EngineError> {
        let backlog: usize = self.jobs.iter().map(|job| job.queries.len() - job.scores.len()).sum();
        let job = &mut self.jobs[0];
        let query = &mut job.queries[job.scores.len()];
        let allowance = query.expected.saturating_add(self.shared.command.timeouts.grace);
        let (wanted, since) = (&job.wanted, Cell::from_mut(&mut job.abandoned));
        let is_abandoned = || {
            since.set(since.get().or_else(|| (wanted.strong_count() == 0).then(Instant::now)));
            since.get().is_some_and(|since| since.elapsed() > ABANDONED_GRACE)
        };
        let mut patience = Patience::new(allowance, &self.shared.closing);
        patience.is_abandoned = &is_abandoned;
        process.flush();
        if !query.commands.is_empty() {
            loop {
                if backlog >= NAP_BACKLOG && !process.has_line() {
                    std::thread::sleep(NAP);
                }
                match info::parse(&process.line(&mut patience)?) {
                    Line::Score(score) => {
                        query.hear(&Score { value: self.scale.apply(score.value), ..score })
                    }
                    Line::BestMove(_) => break,
                    Line::Other => {}
                }
            }
        }
        let scores = query.scores();
        job.scores.push(scores.map_err(|m| process.fault(format!("gave no score for {m}")))?);
        if let Some(job) = self.jobs.pop_front_if(|job| job.scores.len() == job.queries.len()) {
            metrics::counter!("outply_engine_searches_total").increment(job.scores.len() as u64);
            let _ = job.reply.send(Ok((job.index, job.scores)));
        }
        Ok(())
    }

    /// Stockfish works in order, so the oldest search is the one that it failed on. Its job goes back to
    /// where the hash was last cleared, since its scores depend on the searches from there on.
    fn blame_search(&mut self, error: EngineError) {
        tracing::warn!("{error}; restarting it");
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
        let job = &mut self.jobs[0];
        job.queries.iter_mut().for_each(Query::forget);
        let failed = job.scores.len();
        job.scores
            .truncate(job.queries[..=failed].iter().rposition(Query::clears_hash).unwrap_or(0));
        let query = &mut job.queries[failed];
        query.failures += 1;
        if query.failures == MAX_ATTEMPTS {
            let _ = job.reply.send(Err(EngineError::KeepsFailing {
                search: query.describe(),
                attempts: MAX_ATTEMPTS,
                last: Box::new(error),
            }));
            self.jobs.pop_front();
        }
    }

    /// Starts a new process, and sends it all that is still unanswered.
    fn restart(&mut self) -> Result<Process, EngineError> {
        std::thread::sleep(BACK_OFF * (1 << self.failures_in_a_row.saturating_sub(1).min(4)));
        let mut process = (|| self.shared.start_stockfish())
            .retry(ExponentialBuilder::new().with_min_delay(BACK_OFF * 4).with_max_times(2))
            .when(|_| !self.shared.closing.is_cancelled())
            .call()?;
        if process.name != self.version {
            let was = &self.version;
            return Err(process.fault(format!("has replaced {was}, whose scores differ")));
        }
        metrics::counter!("outply_engine_restarts_total").increment(1);
        self.jobs.iter().for_each(|job| send(&mut process, job));
        Ok(process)
    }
}

fn send(process: &mut Process, job: &Job) {
    job.queries[job.scores.len()..].iter().for_each(|query| process.send(&query.commands));
}
