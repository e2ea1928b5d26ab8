//! An evaluation's directory: its traces, its failures, and the paid replies of episodes that have not ended yet.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use outply_chess::formats::{JsonLines, with_whole_numbers};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Evaluation;
use super::log::Log;
use crate::agent::Usage;
use crate::reply::PARSER_VERSION;
use crate::task::TaskKey;
use crate::trace::{FILE, MAX_LINE, first_parser};
use crate::{Answer, DroppedEpisode, EnvError, FORMAT, Task, Trace};

const REPLIES: &str = "replies.jsonl";

/// A task and a rollout.
type EpisodeKey = (TaskKey, u32);

/// A line of `replies.jsonl`.
#[derive(Serialize, Deserialize)]
struct Reply {
    format: u32,
    #[serde(default = "first_parser")]
    parser: u32,
    model: String,
    /// All else that the reply depends on.
    conditions: Value,
    task: Task,
    rollout: u32,
    answer: Answer,
}

pub struct Journal {
    /// The oldest that has read any of this model's replies.
    parser: u32,
    model: String,
    conditions: Value,
    traces_file: Log,
    replies_file: Log,
    dropped_file: Log,
    traces: Vec<Trace>,
    done: HashSet<EpisodeKey>,
    /// The replies of this model's unfinished episodes.
    begun: HashMap<EpisodeKey, Vec<Answer>>,
    /// Whether another model has replies in the file.
    is_shared: bool,
    spent: f64,
}

impl Journal {
    pub fn open(directory: &Path, plan: &Evaluation) -> Result<Self, EnvError> {
        std::fs::create_dir_all(directory).map_err(|cause| {
            EnvError::Invalid(format!(
                "cannot make the directory {}: {cause}; choose another --out",
                directory.display()
            ))
        })?;
        let mut journal = Self {
            parser: PARSER_VERSION,
            model: plan.model.into(),
            conditions: json!([plan.settings, plan.sampling, plan.engines.version()]),
            traces_file: Log::open(directory.join(FILE))?,
            replies_file: Log::open(directory.join(REPLIES))?,
            dropped_file: Log::open(DroppedEpisode::file(directory))?,
            traces: Vec::new(),
            done: HashSet::new(),
            begun: HashMap::new(),
            is_shared: false,
            spent: 0.0,
        };
        for trace in
            Trace::read_all(directory)?.into_iter().filter(|trace| trace.model == plan.model)
        {
            journal.adopt(&json!([trace.settings, trace.sampling, trace.engine]), trace.parser)?;
            journal.spent += trace.usage.cost;
            journal.done.insert((trace.task.key(), trace.rollout));
            journal.traces.push(trace);
        }
        let mut lines = JsonLines::open_journal(&journal.replies_file.path, MAX_LINE)?;
        while let Some(Reply { parser, model, conditions, task, rollout, answer, .. }) =
            lines.read()?
        {
            journal.is_shared |= model != plan.model;
            if model == plan.model && !journal.done.contains(&(task.key(), rollout)) {
                journal.adopt(&conditions, parser)?;
                journal.spent += answer.usage.cost;
                journal.begun.entry((task.key(), rollout)).or_default().push(answer);
            }
        }
        journal.traces_file.mend()?;
        journal.replies_file.mend()?;
        journal.dropped_file.mend()?;
        Ok(journal)
    }

    /// Checks that a record of an earlier run belongs to this evaluation.
    fn adopt(&mut self, earlier: &Value, parser: u32) -> Result<(), EnvError> {
        let [earlier, now] =
            [earlier, &self.conditions].map(|each| with_whole_numbers(each.clone()));
        if earlier == now && parser <= PARSER_VERSION {
            self.parser = self.parser.min(parser);
            return Ok(());
        }
        Err(EnvError::Invalid(format!(
            "{} has episodes of this model with other settings or weights, another Stockfish or a later outply: {earlier}. Repeat \
             those to resume, or choose another --out",
            self.traces_file.path.display()
        )))
    }

    /// The task and rollout of each episode that has no trace yet.
    pub fn unplayed<'a>(&self, plan: &Evaluation<'a>) -> Result<Vec<(&'a Task, u32)>, EnvError> {
        let unplayed: Vec<_> = (0..plan.episodes)
            .map(|at| (&plan.tasks[at % plan.tasks.len()], (at / plan.tasks.len()) as u32))
            .filter(|&(task, rollout)| !self.done.contains(&(task.key(), rollout)))
            .collect();
        // Going on would mix two parsers in one mean, and might read a stored reply as another move.
        if self.parser < PARSER_VERSION && !unplayed.is_empty() {
            return Err(EnvError::Invalid(format!(
                "{} was begun for this model with reply parser {}, which this outply no longer has. Finish it with \
                 the release that began it, or choose another --out; `outply env summarize` still reads it",
                self.traces_file.path.display(),
                self.parser
            )));
        }
        Ok(unplayed)
    }

    pub fn spent(&self) -> f64 {
        self.spent
    }

    fn responses(&self, task: &Task, rollout: u32) -> impl Iterator<Item = &Answer> {
        self.begun.get(&(task.key(), rollout)).into_iter().flatten()
    }

    /// The replies that an earlier run got for an episode.
    pub fn answers(&self, task: &Task, rollout: u32) -> Vec<Answer> {
        self.responses(task, rollout).filter(|answer| !answer.is_unusable).cloned().collect()
    }

    /// What an unfinished episode has cost.
    pub fn usage(&self, task: &Task, rollout: u32) -> Usage {
        self.responses(task, rollout).map(|answer| answer.usage).sum()
    }

    /// Keeps what a response without a usable reply has cost, if anything.
    pub fn add_unusable(
        &mut self,
        task: &Task,
        rollout: u32,
        usage: Usage,
    ) -> Result<(), EnvError> {
        let is_paid_for = usage != Usage::default();
        self.add_answer(
            task,
            rollout,
            &Answer { usage, is_unusable: true, is_paid_for, ..Answer::default() },
        )
    }

    /// Only a model's replies are kept. A script's cost nothing to make again.
    pub fn add_answer(
        &mut self,
        task: &Task,
        rollout: u32,
        answer: &Answer,
    ) -> Result<(), EnvError> {
        if !answer.is_paid_for {
            return Ok(());
        }
        self.spent += answer.usage.cost;
        self.begun.entry((task.key(), rollout)).or_default().push(answer.clone());
        self.replies_file.add(&Reply {
            format: FORMAT,
            parser: PARSER_VERSION,
            model: self.model.clone(),
            conditions: self.conditions.clone(),
            task: task.clone(),
            rollout,
            answer: answer.clone(),
        })
    }

    pub fn add_trace(&mut self, trace: &Trace) -> Result<(), EnvError> {
        self.traces_file.add(trace)?;
        self.begun.remove(&(trace.task.key(), trace.rollout));
        self.traces.push(trace.clone().without_conversation());
        Ok(())
    }

    pub fn add_dropped(&mut self, dropped: &DroppedEpisode) -> Result<(), EnvError> {
        self.dropped_file.add(dropped)
    }

    /// The model's traces. The replies are removed if no episode needs them.
    pub fn finish(self) -> Vec<Trace> {
        if self.begun.is_empty() && !self.is_shared {
            let _ = std::fs::remove_file(&self.replies_file.path);
        }
        self.traces
    }
}
