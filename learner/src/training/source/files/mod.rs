//! Sources that read files: a dataset is split once, and a thread streams its training part.

pub mod games;
pub mod pairs;
pub mod scores;
mod shuffle;

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use outply_chess::formats::Dropped;
use outply_run::Error;

use super::{Context, Source, ValidationSet};
use crate::shared::sync::locked;

/// Batches that are read ahead of the trainer.
const PREFETCH: usize = 4;

/// Gives one training example after another, for ever.
type Stream<E> = Box<dyn FnMut() -> Result<E, Error>>;
/// Opens the stream, after the number of examples that an earlier process has trained on.
type Open<E> = Box<dyn FnOnce(u64) -> Stream<E> + Send>;

/// Files that have been checked, and split into held-out examples and training ones.
pub struct Dataset<E> {
    held_out: Vec<(&'static str, Vec<E>)>,
    open: Open<E>,
    dropped: Arc<Mutex<Dropped>>,
}

pub struct DataLoader<E> {
    held_out: Vec<(&'static str, Vec<E>)>,
    dropped: Arc<Mutex<Dropped>>,
    batch_size: usize,
    /// Taken at the first batch, when the place to resume from is known.
    open: Option<Open<E>>,
    ready: Receiver<Result<Vec<E>, Error>>,
}

impl<E: Send + 'static> DataLoader<E> {
    pub fn new(Dataset { held_out, open, dropped }: Dataset<E>, batch_size: usize) -> Self {
        Self { held_out, dropped, batch_size, open: Some(open), ready: crossbeam_channel::never() }
    }

    /// Only the first call starts it. The thread ends when the loader is dropped.
    fn start_thread(&mut self, skip: u64) {
        let Some(open) = self.open.take() else { return };
        let (sender, ready) = crossbeam_channel::bounded(PREFETCH);
        let batch_size = self.batch_size;
        std::thread::spawn(move || {
            let mut next = open(skip);
            while sender.send((0..batch_size).map(|_| next()).collect()).is_ok() {}
        });
        self.ready = ready;
    }
}

impl<E: Send + Sync + 'static> Source for DataLoader<E> {
    type Example = E;

    fn next_batch(&mut self, context: &mut Context) -> Result<Option<Vec<E>>, Error> {
        self.start_thread(context.progress.examples);
        match context.receive(&self.ready) {
            Ok(read) => {
                let examples = read?;
                context.counts.examples += examples.len() as u64;
                context.meter.count("positions_per_second", examples.len() as f64);
                Ok(Some(examples))
            }
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::Failed("the thread that reads the data has died".into()))
            }
        }
    }

    fn validation_set(&mut self) -> Option<ValidationSet<&[E]>> {
        let slices = self.held_out.iter().map(|(name, examples)| (*name, &examples[..])).collect();
        Some(ValidationSet { slices, dropped: locked(&self.dropped).clone() })
    }
}

/// Which records are held out: those whose hash is in the lowest part of its range. That depends on nothing but
/// the record, so one that was trained on is never held out later, when the run resumes with more data.
struct HeldOutHashes {
    bound: u64,
    /// The lowest of those that were scanned, which are the ones that are measured.
    measured: HashSet<u64>,
}

impl HeldOutHashes {
    /// Data that would all be held out has none.
    fn new(scanned: impl Iterator<Item = u64>, one_in: u64, most: usize) -> Self {
        let distinct: BTreeSet<u64> = scanned.collect();
        let bound = u64::MAX / one_in;
        let bound = if distinct.last().is_some_and(|&last| last >= bound) { bound } else { 0 };
        Self { bound, measured: distinct.range(..bound).take(most).copied().collect() }
    }

    fn contains(&self, hash: u64) -> bool {
        hash < self.bound
    }
}
