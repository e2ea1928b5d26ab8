//! An evaluation's directory: its traces, its failures, and the paid replies of episodes that have not ended yet.

use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use outply_chess::formats::{JsonLines, with_whole_numbers};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Answer, Evaluation};
use crate::reply::Parser;
use crate::trace::{FILE, MAX_LINE};
use crate::{DroppedEpisode, EnvError, FORMAT, Task, Trace};

const REPLIES: &str = "replies.jsonl";

type Key = ((String, u64), u32);

/// A line of `replies.jsonl`.
#[derive(Serialize, Deserialize)]
struct Reply {
    format: u32,
    #[serde(default = "Parser::first")]
    parser: Parser,
    model: String,
    /// All else that the reply depends on.
    conditions: Value,
    task: Task,
    rollout: u32,
    answer: Answer,
}

/// A file of lines, each of which is durable once it has been added.
struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    /// Locks the file.
    fn open(path: PathBuf) -> Result<Self, EnvError> {
        let unwritable = |cause| EnvError::Write { path: path.clone(), cause };
        let file =
            File::options().read(true).append(true).create(true).open(&path).map_err(unwritable)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(EnvError::Invalid(format!(
                    "another evaluation is writing {}; choose another --out",
                    path.display()
                )));
            }
            locked => locked.map_err(io::Error::from).map_err(unwritable)?,
        }
        Ok(Self { path, file })
    }

    /// Ends the last line if it is a whole record, and otherwise removes it.
    fn mend(&mut self) -> Result<(), EnvError> {
        let mut mend = || {
            let length = self.file.metadata()?.len();
            let (mut start, mut tail) = (length, Vec::new());
            while start > 0 && !tail.contains(&b'\n') {
                start = length.saturating_sub(2 * (length - start) + 4096);
                tail.resize((length - start) as usize, 0);
                self.file.read_exact_at(&mut tail, start)?;
            }
            let last = tail.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            match serde_json::from_slice::<serde::de::IgnoredAny>(last) {
                Ok(_) => self.file.write_all(b"\n"),
                Err(_) => self.file.set_len(length - last.len() as u64),
            }
        };
        mend().map_err(|cause| EnvError::Write { path: self.path.clone(), cause })
    }

    fn add(&mut self, record: &impl Serialize) -> Result<(), EnvError> {
        let mut line = serde_json::to_vec(record).expect("a record is plain data");
        line.push(b'\n');
        let written = self.file.write_all(&line).and_then(|()| self.file.sync_data());
        written.map_err(|cause| EnvError::Write { path: self.path.clone(), cause })
    }
}

pub struct Journal {
    /// The one that the model's evaluation was begun with.
    pub parser: Parser,
    model: String,
    conditions: Value,
    traces_file: Log,
    replies_file: Log,
    dropped_file: Log,
    traces: Vec<Trace>,
    done: HashSet<Key>,
    /// The replies of this model's unfinished episodes.
    begun: HashMap<Key, Vec<Answer>>,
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
            parser: Parser::NEWEST,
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
            if model == plan.model && !journal.has(&task, rollout) {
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

    fn adopt(&mut self, earlier: &Value, parser: Parser) -> Result<(), EnvError> {
        let [earlier, now] =
            [earlier, &self.conditions].map(|each| with_whole_numbers(each.clone()));
        if earlier == now && parser <= Parser::NEWEST {
            self.parser = parser;
            return Ok(());
        }
        Err(EnvError::Invalid(format!(
            "{} has episodes of this model under other settings, another Stockfish or a later outply: {earlier}. Repeat \
             those to resume, or choose another --out",
            self.traces_file.path.display()
        )))
    }

    pub fn has(&self, task: &Task, rollout: u32) -> bool {
        self.done.contains(&(task.key(), rollout))
    }

    pub fn spent(&self) -> f64 {
        self.spent
    }

    /// The replies that an earlier run got for an episode.
    pub fn answers(&self, task: &Task, rollout: u32) -> Vec<Answer> {
        self.begun.get(&(task.key(), rollout)).cloned().unwrap_or_default()
    }

    /// Only a model's replies are kept. A script's cost nothing to make again.
    pub fn add_answer(
        &mut self,
        task: &Task,
        rollout: u32,
        answer: &Answer,
    ) -> Result<(), EnvError> {
        let so_far = self.begun.entry((task.key(), rollout)).or_default();
        self.spent += answer.usage.cost;
        if !answer.is_models {
            return Ok(());
        }
        so_far.push(answer.clone());
        let (model, conditions) = (self.model.clone(), self.conditions.clone());
        self.replies_file.add(&Reply {
            format: FORMAT,
            parser: self.parser,
            model,
            conditions,
            task: task.clone(),
            rollout,
            answer: answer.clone(),
        })
    }

    pub fn add_trace(&mut self, trace: &Trace) -> Result<(), EnvError> {
        self.traces_file.add(trace)?;
        self.begun.remove(&(trace.task.key(), trace.rollout));
        self.traces.push(Trace { turns: Vec::new(), messages: Vec::new(), ..trace.clone() });
        Ok(())
    }

    pub fn add_dropped(&mut self, dropped: &DroppedEpisode) -> Result<(), EnvError> {
        self.dropped_file.add(dropped)
    }

    /// The model's traces. The replies are removed if no episode needs them.
    pub fn finish(self) -> Vec<Trace> {
        if self.begun.values().all(Vec::is_empty) && !self.is_shared {
            let _ = std::fs::remove_file(&self.replies_file.path);
        }
        self.traces
    }
}
