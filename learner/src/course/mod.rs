//! Training data from files: what is held out, and a thread that streams the rest.

mod games;
mod pairs;
mod shuffle;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use outply_formats::Dropped;

use crate::held_out::Slice;
use crate::hub::locked;
use crate::objective::dpo::Dpo;
use crate::objective::reward_model::BradleyTerry;
use crate::objective::{Batch, Objective};
use crate::{Config, LearnerError, Method};

/// Batches that wait for the trainer.
const READY: usize = 4;

type Batches = Box<dyn Iterator<Item = Result<Box<dyn Batch>, LearnerError>> + Send>;

/// A method's data, checked and split.
pub struct Syllabus {
    held_out: Vec<Slice>,
    /// Makes the endless batches that follow a number of examples.
    batches: Box<dyn FnOnce(u64) -> Batches + Send>,
    dropped: Arc<Mutex<Dropped>>,
    learning_rate: f64,
    most_steps: Option<u64>,
}

impl Syllabus {
    /// `None` for a method whose data comes from actors.
    pub fn read(config: &Config) -> Result<Option<Self>, LearnerError> {
        let Config { dpo, reward_model, .. } = config;
        Ok(Some(match config.method {
            Method::Grpo | Method::WarmStart => return Ok(None),
            Method::Imitation => games::syllabus(config)?,
            Method::Dpo => {
                let objective = Dpo { beta: dpo.beta, nll_weight: dpo.nll_weight };
                pairs::syllabus(
                    config,
                    objective,
                    dpo.pairs_per_step,
                    dpo.learning_rate,
                    dpo.passes,
                )?
            }
            Method::RewardModel => {
                let crate::config::RewardModel { pairs_per_step, learning_rate, passes } =
                    *reward_model;
                pairs::syllabus(config, BradleyTerry, pairs_per_step, learning_rate, passes)?
            }
        }))
    }

    /// Streams the examples after the first `done`, until the course is dropped.
    pub fn begin(self, done: u64) -> Course {
        let Self { held_out, batches, dropped, learning_rate, most_steps } = self;
        let (sender, ready) = crossbeam_channel::bounded(READY);
        std::thread::spawn(move || batches(done).try_for_each(|batch| sender.send(batch).ok()));
        Course { held_out, learning_rate, most_steps, dropped, ready }
    }
}

/// A syllabus under way.
pub struct Course {
    pub held_out: Vec<Slice>,
    pub learning_rate: f64,
    /// After this many steps the data has been seen often enough.
    pub most_steps: Option<u64>,
    dropped: Arc<Mutex<Dropped>>,
    ready: Receiver<Result<Box<dyn Batch>, LearnerError>>,
}

impl Course {
    pub fn next(&self, patience: Duration) -> Result<Option<Box<dyn Batch>>, LearnerError> {
        match self.ready.recv_timeout(patience) {
            Ok(batch) => batch.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                Err(LearnerError::Stuck("the thread that reads the data has died".into()))
            }
        }
    }

    pub fn dropped(&self) -> Dropped {
        locked(&self.dropped).clone()
    }
}

fn in_batches<O: Objective>(
    objective: O,
    size: usize,
    mut next: impl FnMut() -> Result<O::Lesson, LearnerError> + Send + 'static,
) -> Batches {
    Box::new(std::iter::repeat_with(move || {
        let lessons = (0..size).map(|_| next()).collect::<Result<Vec<_>, _>>()?;
        Ok(Box::new((objective, lessons)) as Box<dyn Batch>)
    }))
}

/// The lowest `share` of some hashes, up to `most`: a choice that no seed or order of the file changes.
/// It takes one of two, and none of one.
fn lowest(
    hashes: impl Iterator<Item = u64>,
    share: f64,
    most: usize,
) -> std::collections::HashSet<u64> {
    let distinct: std::collections::BTreeSet<u64> = hashes.collect();
    let count = (distinct.len() as f64 * share).ceil() as usize;
    let count = count.min(most).min(distinct.len().saturating_sub(1));
    distinct.into_iter().take(count).collect()
}
