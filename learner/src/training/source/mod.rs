//! Where batches come from. A source computes no loss, and the training loop knows nothing of sources
//! beyond the [`Source`] trait.

mod batcher;
pub mod files;
mod groups;
mod positions;
mod replay;

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Select};
use outply_chess::formats::Dropped;
use outply_run::Error;
use outply_run::store::Progress;

pub use self::groups::GroupSource;
pub use self::positions::PositionSource;
use crate::shared::dispatcher::{Delivery, Dispatcher, Rollouts};
use crate::shared::sync::POLL_INTERVAL;
use crate::training::inference::InferenceRequest;
use crate::training::meter::Meter;

pub trait Source {
    type Example: Send + Sync;

    /// The examples of the next train step, or `None` if they are not there yet. It must not block, other
    /// than in [`Context::receive`].
    fn next_batch(&mut self, context: &mut Context) -> Result<Option<Vec<Self::Example>>, Error>;

    /// What it needs from the actors when `done` of its stage has passed, if it needs anything.
    fn rollouts(&self, _done: f64) -> Option<Rollouts> {
        None
    }

    /// Takes a sample of the recent examples that it dropped because they were flat.
    fn take_flat(&mut self) -> Vec<Self::Example> {
        Vec::new()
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

/// What a source adds to the run's [`Progress`]. It is added when the batch is trained on, so that a
/// checkpoint does not count a batch that was only prefetched.
#[derive(Default)]
pub struct Counts {
    pub warm_start_positions: u64,
    pub examples: u64,
    pub groups: u64,
    pub flat_groups: u64,
    pub stale_groups: u64,
}

impl Counts {
    pub fn add_to(self, progress: &mut Progress) {
        progress.warm_start_positions += self.warm_start_positions;
        progress.examples += self.examples;
        progress.groups += self.groups;
        progress.flat_groups += self.flat_groups;
        progress.stale_groups += self.stale_groups;
    }
}

/// What a source may read and count while it makes a batch.
pub struct Context<'a> {
    /// The train steps that will have been taken before this batch's.
    pub step: u64,
    pub progress: &'a Progress,
    pub counts: Counts,
    pub meter: &'a mut Meter,
    pub dispatcher: &'a Dispatcher,
    /// The longest that [`Self::receive`] waits.
    pub patience: Duration,
    /// It also stops waiting once a worker needs logits, since the data may depend on them.
    pub inference: Option<&'a Receiver<InferenceRequest>>,
    /// The time spent there, during which the learner was not busy.
    pub waited: Duration,
    /// How many items it has returned.
    pub received: usize,
}

impl<'a> Context<'a> {
    pub fn new(
        step: u64,
        progress: &'a Progress,
        meter: &'a mut Meter,
        dispatcher: &'a Dispatcher,
    ) -> Self {
        let (counts, patience, waited) = (Counts::default(), POLL_INTERVAL, Duration::ZERO);
        Self {
            step,
            progress,
            counts,
            meter,
            dispatcher,
            patience,
            inference: None,
            waited,
            received: 0,
        }
    }

    /// Gives up the room of the actors' last delivery, and waits briefly for the next. It is empty if none came.
    pub fn next_delivery(&mut self) -> Result<Delivery, Error> {
        let dispatcher = self.dispatcher;
        dispatcher.release()?;
        let Ok(mut delivery) = self.receive(&dispatcher.deliveries) else {
            return Ok(Delivery::default());
        };
        dispatcher.begin_training(&mut delivery);
        Ok(delivery)
    }

    /// Waits briefly for an item, so that the loop stays quick to stop.
    pub fn receive<T>(&mut self, queue: &Receiver<T>) -> Result<T, RecvTimeoutError> {
        let clock = Instant::now();
        let mut select = Select::new();
        select.recv(queue);
        self.inference.map(|requests| select.recv(requests));
        let _ = select.ready_timeout(self.patience);
        let received = queue.recv_timeout(Duration::ZERO);
        self.waited += clock.elapsed();
        self.received += usize::from(received.is_ok());
        received
    }
}
