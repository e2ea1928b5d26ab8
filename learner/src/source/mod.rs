//! Where batches come from. A source computes no loss, and the training loop knows nothing of sources
//! beyond the [`Source`] trait.

mod batcher;
pub mod files;
mod groups;
mod positions;
mod replay;

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use outply_formats::Dropped;
use outply_store::Progress;

pub use self::groups::GroupSource;
pub use self::positions::PositionSource;
use crate::LearnerError;
use crate::dispatcher::RolloutKind;
use crate::meter::Meter;
use crate::sync::POLL_INTERVAL;

pub trait Source {
    type Example;

    /// The examples of the next train step, or `None` if they are not there yet. It must not block, other
    /// than in [`Context::receive`].
    fn next_batch(
        &mut self,
        context: &mut Context,
    ) -> Result<Option<Vec<Self::Example>>, LearnerError>;

    /// What it needs from the actors when `done` of its stage has passed, if it needs anything.
    fn rollouts(&self, _done: f64) -> Option<RolloutKind> {
        None
    }

    /// The examples that it keeps from training, if it keeps any.
    fn validation_set(&mut self) -> Option<ValidationSet<&[Self::Example]>> {
        None
    }
}

pub struct ValidationSet<Examples> {
    /// The examples, by kind.
    pub slices: Vec<(&'static str, Examples)>,
    /// The records of the data that take no part in the run.
    pub dropped: Dropped,
}

/// What a source may read and count while it makes a batch.
pub struct Context<'a> {
    /// The train steps that have been taken.
    pub step: u64,
    pub progress: &'a mut Progress,
    pub meter: &'a mut Meter,
    /// The time spent in [`Self::receive`], during which the learner was not busy.
    pub waited: Duration,
}

impl Context<'_> {
    /// Waits briefly for an item, so that the loop stays quick to stop.
    pub fn receive<T>(&mut self, queue: &Receiver<T>) -> Result<T, RecvTimeoutError> {
        let clock = Instant::now();
        let received = queue.recv_timeout(POLL_INTERVAL);
        self.waited += clock.elapsed();
        received
    }
}
