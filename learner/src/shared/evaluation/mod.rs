//! A run's evaluations: this leases jobs to evaluators, records their results, and so chooses `best`.

mod lease;
mod pgn;
mod queue;
mod running_job;
mod set;

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use outply_proto::wire;
use outply_rating::{MatchSummary, Sprt};
use outply_run::Error;
use outply_run::store::{Evaluation, FORMAT, Finding, Manifest, Purpose, StoreError, Writer};
use tokio::sync::watch;

pub use self::lease::{Lease, ReportError};
use self::queue::{Job, JobQueue};
use self::running_job::RunningJob;
pub use self::set::EvaluationSet;
use crate::Config;
use crate::shared::sync::locked;

/// How soon an idle evaluator notices that another's lease has run out.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

struct State {
    queue: JobQueue,
    running: Vec<RunningJob>,
    /// When each lease that is held runs out.
    leases: Vec<Instant>,
}

impl State {
    fn begun(&self) -> Vec<Job> {
        self.running.iter().map(|running_job| running_job.job).collect()
    }

    fn running_job(&mut self, job: Job) -> Option<&mut RunningJob> {
        self.running.iter_mut().find(|running_job| running_job.job == job)
    }
}

pub struct Evaluations {
    writer: Arc<Writer>,
    config: Config,
    promotion_test: Sprt,
    set: EvaluationSet,
    state: Mutex<State>,
    /// Holds whether the evaluations are over, and signals whenever there may be new work.
    changed: watch::Sender<bool>,
}

impl Evaluations {
    pub fn new(
        writer: Arc<Writer>,
        config: &Config,
        set: EvaluationSet,
        manifests: Vec<Manifest>,
        always_plays_final_match: bool,
    ) -> Result<Self, Error> {
        let ladder = (config.evaluation.ladder_games > 0).then_some(Purpose::Ladder);
        let puzzles = (!set.puzzles.is_empty()).then_some(Purpose::Puzzles);
        let extras = ladder.into_iter().chain(puzzles).collect();
        let queue = JobQueue {
            manifests,
            evaluations: writer.run().evaluations()?,
            outdated: (config.changes.iter())
                .filter_map(|change| Some((change.outdates()?, change.evaluations)))
                .collect(),
            extras,
            is_closing: false,
            always_plays_final_match,
        };
        Ok(Self {
            writer,
            config: config.clone(),
            promotion_test: config.promotion_test()?,
            set,
            state: Mutex::new(State { queue, running: Vec::new(), leases: Vec::new() }),
            changed: watch::Sender::new(false),
        })
    }

    /// Queues a stored checkpoint for evaluation, in place of any other of its step.
    pub fn add_checkpoint(&self, manifest: Manifest) {
        let manifests = &mut locked(&self.state).queue.manifests;
        manifests.retain(|other| other.step != manifest.step);
        manifests.push(manifest);
        self.changed.send_modify(|_| ());
    }

    pub fn newest_checkpoint(&self) -> Option<Manifest> {
        locked(&self.state).queue.manifests.last().cloned()
    }

    /// Forgets the checkpoints beyond the newest `keep` that no evaluation needs, and returns their steps.
    /// No later job will name them, so they are safe to remove.
    pub fn release_old_checkpoints(&self, keep: usize) -> Vec<u64> {
        let mut state = locked(&self.state);
        let steps = state.queue.surplus(keep, &state.begun());
        state.queue.manifests.retain(|manifest| !steps.contains(&manifest.step));
        steps
    }

    /// Training is over, so the final match can be played.
    pub fn begin_closing(&self) {
        locked(&self.state).queue.is_closing = true;
        self.changed.send_modify(|_| ());
    }

    /// Tells the evaluators to exit.
    pub fn close(&self) {
        self.changed.send_replace(true);
    }

    pub fn is_closed(&self) -> bool {
        *self.changed.borrow()
    }

    pub async fn closed(&self) {
        drop(self.changed.subscribe().wait_for(|&closed| closed).await);
    }

    pub fn is_done(&self) -> bool {
        let state = locked(&self.state);
        state.queue.jobs(&state.begun()).is_empty()
    }

    /// Whether some evaluator holds a lease that has not run out.
    pub fn has_live_lease(&self) -> bool {
        locked(&self.state).leases.iter().any(|&until| until > Instant::now())
    }

    /// Whether some evaluator holds a lease, even one that has run out.
    pub fn has_lease(&self) -> bool {
        !locked(&self.state).leases.is_empty()
    }

    pub fn unevaluated(&self) -> usize {
        locked(&self.state).queue.unevaluated().count()
    }

    /// The newest checkpoint's match against the reference, of those that have played one.
    pub fn latest_match(&self) -> Option<MatchSummary> {
        let queue = &locked(&self.state).queue;
        let played = queue.evaluations.iter().filter(|each| {
            matches!(each.purpose, Purpose::Reference | Purpose::Final)
                && each.opponent != Some(each.step)
        });
        played.max_by_key(|each| (each.step, each.purpose == Purpose::Final))?.summary().cloned()
    }

    /// The last trained checkpoint's final match.
    pub fn match_of_last(&self) -> Option<MatchSummary> {
        let queue = &locked(&self.state).queue;
        let last = queue.manifests.last().filter(|last| last.follows_reference())?;
        queue.result_of(Purpose::Final, last)?.summary().cloned()
    }

    /// `best`, and its final match.
    pub fn best(&self) -> Option<(Manifest, Option<MatchSummary>)> {
        let queue = &locked(&self.state).queue;
        let best = queue.best()?;
        Some((
            best.clone(),
            queue.result_of(Purpose::Final, best).and_then(Evaluation::summary).cloned(),
        ))
    }

    /// Waits for a part to be free. `None` once the evaluations are over.
    pub async fn lease(&self, worker: &str) -> Option<(Lease<'_>, wire::Job)> {
        let mut changed = self.changed.subscribe();
        while !*changed.borrow_and_update() {
            if let Some(found) = self.try_lease(worker) {
                return Some(found);
            }
            let _ = tokio::time::timeout(POLL_INTERVAL, changed.changed()).await;
        }
        None
    }

    fn try_lease(&self, worker: &str) -> Option<(Lease<'_>, wire::Job)> {
        let mut state = locked(&self.state);
        let now = Instant::now();
        let jobs = state.queue.jobs(&state.begun());
        let ways = [RunningJob::lease, RunningJob::take_over];
        let mut offers = ways.iter().flat_map(|take| jobs.iter().map(move |&job| (take, job)));
        let (job, pairs, until) = offers.find_map(|(take, job)| {
            if state.running_job(job).is_none() {
                state.running.push(RunningJob::new(job, self.openings(job.purpose).len().max(1)));
            }
            let until = now + self.lease_length(job);
            Some((job, take(state.running_job(job)?, worker, now, until)?, until))
        })?;
        state.leases.push(until);
        let message = self.message(&state.queue, job, pairs.clone());
        Some((Lease { evaluations: self, job, pairs, until }, message))
    }

    /// A ladder is one part, and its lease grows with its games, so that no other evaluator takes it over early.
    fn lease_length(&self, job: Job) -> Duration {
        let settings = &self.config.evaluation;
        let lengths = if job.purpose == Purpose::Ladder { settings.ladder_games } else { 1 };
        Duration::from_secs_f64(settings.lease_seconds) * lengths
    }

    fn openings(&self, purpose: Purpose) -> &[wire::Position] {
        let (settings, selection) = (&self.config.evaluation, &self.set.selection);
        match purpose {
            Purpose::Reference => &selection[..selection.len().min(settings.games / 2)],
            Purpose::Promotion => &selection[..selection.len().min(settings.promotion_games / 2)],
            Purpose::Final => &self.set.final_match,
            Purpose::Ladder | Purpose::Puzzles => &[],
        }
    }

    fn message(&self, queue: &JobQueue, job: Job, pairs: Range<usize>) -> wire::Job {
        let model =
            |step| Some(wire::Model { step, sha256: queue.manifest(step)?.model.sha256.clone() });
        let work = match job.purpose {
            Purpose::Ladder => wire::job::Work::Ladder(wire::Ladder {
                games: self.config.evaluation.ladder_games,
                seed: self.config.seed,
            }),
            Purpose::Puzzles => {
                wire::job::Work::Puzzles(wire::Puzzles { puzzles: self.set.puzzles.clone() })
            }
            purpose => wire::job::Work::Pairs(wire::Pairs {
                opponent: job.opponent.and_then(model),
                openings: self.openings(purpose)[pairs].to_vec(),
                all_games: self.config.evaluation.keep_games,
            }),
        };
        wire::Job { model: model(job.step), work: Some(work) }
    }

    /// Stores a finished job's result. A promotion makes its checkpoint `best`.
    fn conclude(
        &self,
        state: &mut State,
        job: Job,
        finding: Finding,
        promoted: bool,
    ) -> Result<(), StoreError> {
        let Job { purpose, step, opponent } = job;
        let manifest =
            state.queue.manifest(step).expect("retention spares a checkpoint under evaluation");
        let sha256 = manifest.model.sha256.clone();
        let evaluation =
            Evaluation { format: FORMAT, purpose, step, sha256, opponent, promoted, finding };
        self.writer.add_evaluation(&evaluation)?;
        if let Some(MatchSummary { elo, elo_low, elo_high, games, .. }) = evaluation.summary() {
            let result = format!("{elo:+.0} Elo [{elo_low:+.0}, {elo_high:+.0}] in {games} games");
            match purpose {
                Purpose::Promotion if promoted => {
                    tracing::info!("checkpoint {step} is the new best: {result} against the last")
                }
                Purpose::Promotion => {
                    tracing::info!("checkpoint {step} is not promoted: {result} against the best")
                }
                _ => tracing::info!("checkpoint {step}: {result} against the reference"),
            }
        }
        state.queue.evaluations.push(evaluation);
        state.running.retain(|running_job| running_job.job != job);
        self.changed.send_modify(|_| ());
        Ok(())
    }
}
