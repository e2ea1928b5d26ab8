//! Playing many episodes with one player, so that a kill loses nothing that was paid for.

mod endpoint;
mod journal;
mod log;
mod script;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Mutex, MutexGuard};

use outply_uci::Pool;
use tokio_util::sync::CancellationToken;

pub use self::endpoint::{Endpoint, EndpointSettings};
use self::journal::Journal;
pub use self::script::Script;
use crate::episode::Episode;
use crate::reply::PARSER_VERSION;
use crate::{
    Agent, Bill, DroppedEpisode, EnvError, FORMAT, MAX_REPLY, Message, Sampling, Settings, Task,
    Trace, prompt,
};

/// Makes a player for each thread.
type AgentFactory<'a> = dyn Fn() -> Result<Box<dyn Agent + 'a>, EnvError> + Sync + 'a;

/// An evaluation to play, or to resume.
pub struct Evaluation<'a> {
    /// What the traces call the player.
    pub model: &'a str,
    /// Episodes go round these in turn.
    pub tasks: &'a [Task],
    /// How many episodes, those of an earlier run included.
    pub episodes: usize,
    /// The rules.
    pub settings: &'a Settings,
    /// What the player is asked for.
    pub sampling: &'a Sampling,
    /// Episodes at once.
    pub concurrency: usize,
    /// No request is sent once this much has been spent, in this run and earlier ones.
    pub max_cost: Option<f64>,
    /// The engines.
    pub engines: &'a Pool,
}

/// How far an evaluation came.
pub struct EvaluationOutcome {
    /// The model's traces in the directory.
    pub traces: Vec<Trace>,
    /// The failures that are recorded there.
    pub dropped: Vec<DroppedEpisode>,
    /// Episodes that are still to be played.
    pub unfinished: usize,
    /// Whether the spending cap stopped it.
    pub is_capped: bool,
    /// The last failure of an episode.
    pub failure: Option<EnvError>,
}

/// What the threads of an evaluation share.
struct Workers<'a> {
    plan: &'a Evaluation<'a>,
    /// The task and rollout of each episode that no thread has taken.
    queue: Mutex<std::vec::IntoIter<(&'a Task, u32)>>,
    journal: Mutex<Journal>,
    stop: &'a CancellationToken,
    /// Episodes that have failed since the last one that did not.
    failures: AtomicUsize,
}

impl Evaluation<'_> {
    /// Plays the episodes that `directory` lacks. `observer` sees each as it ends, and how many remain.
    pub fn play(
        &self,
        directory: &Path,
        new_agent: &AgentFactory,
        stop: &CancellationToken,
        mut observer: impl FnMut(&Trace, usize),
    ) -> Result<EvaluationOutcome, EnvError> {
        let journal = Journal::open(directory, self)?;
        let unplayed = journal.unplayed(self)?;
        let (mut unfinished, mut failure) = (unplayed.len(), None);
        let (queue, journal) = (Mutex::new(unplayed.into_iter()), Mutex::new(journal));
        let workers = Workers { plan: self, queue, journal, stop, failures: 0.into() };
        let (sender, results) = sync_channel(self.concurrency);
        std::thread::scope(|scope| {
            for _ in 0..self.concurrency.min(unfinished) {
                let sender = sender.clone();
                scope.spawn(|| workers.work(new_agent, sender));
            }
            drop(sender);
            for result in results {
                match result {
                    Ok(trace) => {
                        unfinished -= 1;
                        observer(&trace, unfinished);
                    }
                    Err(error) => failure = Some(error),
                }
            }
        });
        let is_capped = unfinished > 0 && workers.is_capped();
        let traces = workers.journal.into_inner().expect("no thread has panicked").finish();
        let dropped = DroppedEpisode::read_all(directory)?;
        Ok(EvaluationOutcome { traces, dropped, unfinished, is_capped, failure })
    }
}

impl Workers<'_> {
    /// One thread's share: episodes from the queue, until it is empty or the evaluation halts.
    fn work(&self, new_agent: &AgentFactory, results: SyncSender<Result<Trace, EnvError>>) {
        let mut agent = match new_agent() {
            Ok(agent) => agent,
            Err(error) => return drop(results.send(Err(error))),
        };
        let next = || self.queue.lock().expect("taking an episode does not panic").next();
        while !self.is_halted()
            && let Some((task, rollout)) = next()
        {
            if let Some(result) = self.episode(&mut *agent, task, rollout).transpose() {
                drop(results.send(result.map_err(|error| self.note_failure(task, rollout, error))));
            }
        }
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().expect("no thread panics while it writes")
    }

    fn is_capped(&self) -> bool {
        self.plan.max_cost.is_some_and(|cap| self.journal().spent() >= cap)
    }

    /// One failed episode holds up no other, but when all are failing the endpoint is down.
    fn patience(&self) -> usize {
        self.plan.concurrency.max(3)
    }

    fn is_halted(&self) -> bool {
        self.stop.is_cancelled()
            || self.failures.load(Ordering::Relaxed) >= self.patience()
            || self.is_capped()
    }

    /// Returns the error, or else the one that kept it from being recorded.
    fn note_failure(&self, task: &Task, rollout: u32, error: EnvError) -> EnvError {
        let is_local = matches!(error, EnvError::NoReply(_) | EnvError::Refused(_));
        self.failures.fetch_add(if is_local { 1 } else { self.patience() }, Ordering::Relaxed);
        if self.stop.is_cancelled() {
            return error;
        } else if is_local {
            tracing::warn!("task {} is left unfinished: {error}", task.id.escape_debug());
        }
        let dropped = DroppedEpisode {
            format: FORMAT,
            model: self.plan.model.into(),
            settings: self.plan.settings.clone(),
            sampling: self.plan.sampling.clone(),
            task: task.clone(),
            rollout,
        };
        self.journal().add_dropped(&dropped).err().unwrap_or(error)
    }

    /// `None` if the evaluation halts first.
    fn episode(
        &self,
        agent: &mut dyn Agent,
        task: &Task,
        rollout: u32,
    ) -> Result<Option<Trace>, EnvError> {
        let Evaluation { model, settings, sampling, engines, .. } = *self.plan;
        let mut episode = Episode::reset(task, settings.clone(), engines)?;
        let mut paid_for = self.journal().answers(task, rollout).into_iter();
        let mut messages = vec![Message::new("system", prompt::SYSTEM)];
        let add = &|usage| self.journal().add_unusable(task, rollout, usage);
        let bill = Bill { add, is_capped: &|| self.is_capped() };
        while episode.score().is_none() {
            messages.push(Message::new("user", episode.observation()));
            let mut answer = match paid_for.next() {
                Some(answer) => answer,
                None if self.is_halted() => return Ok(None),
                None => {
                    let seed =
                        task.seed ^ u64::from(rollout) << 32 ^ (episode.turns().len() as u64) << 48;
                    let answer = match agent.answer(episode.game(), &messages, seed, &bill) {
                        Err(EnvError::NoReply(_)) if self.is_capped() => return Ok(None),
                        answer => answer?,
                    };
                    self.journal().add_answer(task, rollout, &answer)?;
                    answer
                }
            };
            if answer.has_no_system_message {
                messages = Message::without_system(&messages);
            }
            episode.step(&answer.text, answer.cut_off, engines)?;
            if answer.text.len() > MAX_REPLY || answer.text.trim().is_empty() {
                // Providers refuse a conversation with an empty message, or one this long.
                answer.text = "(no usable reply)".into();
            }
            messages.push(Message::new("assistant", &answer.text));
        }
        let trace = Trace {
            format: FORMAT,
            parser: PARSER_VERSION,
            model: model.into(),
            task: task.clone(),
            rollout,
            turns: episode.turns().to_vec(),
            score: episode.close(),
            usage: self.journal().usage(task, rollout),
            settings: settings.clone(),
            sampling: sampling.clone(),
            engine: engines.version().into(),
            messages,
        };
        self.journal().add_trace(&trace)?;
        let _ = self.failures.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| {
            (count < self.patience()).then_some(0)
        });
        Ok(Some(trace))
    }
}
