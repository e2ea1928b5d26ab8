//! A stage of training: a source of batches, an objective and a schedule.

use outply_run::Error;
use outply_run::store::Phase;

use crate::objective::{Batch, Objective};
use crate::shared::dispatcher::Rollouts;
use crate::training::network::Rate;
use crate::training::source::{Context, Source, ValidationSet};

/// How long a stage lasts, and its learning rate meanwhile.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub peak_learning_rate: f64,
    /// Its share of the budget that is left when it begins.
    pub share: f64,
}

impl Schedule {
    /// A stage that lasts until the run ends.
    pub fn to_the_end(peak_learning_rate: f64) -> Self {
        Self { peak_learning_rate, share: 1.0 }
    }

    /// The rate when `done` of the stage has passed: up over the first 3%, level until about half-way, then
    /// down to almost nothing.
    pub fn learning_rate(self, done: f64) -> Rate {
        let done = done.clamp(0.0, 1.0);
        let share = (done / 0.03).clamp(0.02, 1.0).min((1.02 - done) / 0.5);
        Rate { peak: self.peak_learning_rate, share }
    }
}

pub struct Stage {
    /// What checkpoints and metrics call it.
    pub phase: Phase,
    pub batches: Box<dyn Batches>,
    pub schedule: Schedule,
    /// Whether its last weights are frozen as the reference, if the run has none yet.
    pub makes_reference: bool,
}

impl Stage {
    pub fn new<S, O>(phase: Phase, source: S, objective: O, schedule: Schedule) -> Self
    where
        S: Source + Send + 'static,
        O: Objective<Example = S::Example> + Send + 'static,
    {
        Self { phase, batches: Box::new((source, objective)), schedule, makes_reference: false }
    }

    pub fn making_reference(self) -> Self {
        Self { makes_reference: true, ..self }
    }
}

pub type AnyBatch<'a> = Box<dyn Batch + Send + 'a>;

/// A [`Source`] joined to its [`Objective`], so that the loop need not know their type of example.
pub trait Batches: Send {
    fn next(&mut self, context: &mut Context) -> Result<Option<AnyBatch<'static>>, Error>;
    fn rollouts(&self, done: f64) -> Option<Rollouts>;
    fn take_flat(&mut self) -> AnyBatch<'static>;
    fn validation_set(&mut self) -> Option<ValidationSet<AnyBatch<'_>>>;
}

impl<S, O> Batches for (S, O)
where
    S: Source + Send + 'static,
    O: Objective<Example = S::Example> + Send + 'static,
{
    fn next(&mut self, context: &mut Context) -> Result<Option<AnyBatch<'static>>, Error> {
        let examples = self.0.next_batch(context)?;
        Ok(examples.map(|examples| Box::new((self.1.clone(), examples)) as AnyBatch))
    }

    fn rollouts(&self, done: f64) -> Option<Rollouts> {
        self.0.rollouts(done)
    }

    fn take_flat(&mut self) -> AnyBatch<'static> {
        Box::new((self.1.clone(), self.0.take_flat()))
    }

    fn validation_set(&mut self) -> Option<ValidationSet<AnyBatch<'_>>> {
        let (ValidationSet { slices, dropped }, objective) = (self.0.validation_set()?, &self.1);
        let batch = |(name, examples)| (name, Box::new((objective.clone(), examples)) as AnyBatch);
        Some(ValidationSet { slices: slices.into_iter().map(batch).collect(), dropped })
    }
}
