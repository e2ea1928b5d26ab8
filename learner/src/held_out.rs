//! How a network does on examples that it is never trained on.

use std::collections::BTreeMap;

use outply_formats::Dropped;
use serde::{Deserialize, Serialize};

use crate::objective::{Batch, Objective};
use crate::state::State;

/// Held-out examples of one kind.
pub struct Slice {
    name: &'static str,
    batch: Box<dyn Batch>,
}

impl Slice {
    pub fn new<O: Objective>(name: &'static str, objective: O, lessons: Vec<O::Lesson>) -> Self {
        Self { name, batch: Box::new((objective, lessons)) }
    }
}

/// An objective's figures on some examples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// Which examples.
    pub name: String,
    /// How many.
    pub examples: u64,
    /// Means, by name.
    #[serde(flatten)]
    pub figures: BTreeMap<String, f64>,
}

/// The figures of a run's held-out examples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// Of all together.
    pub all: Scores,
    /// Of each kind that has any.
    pub slices: Vec<Scores>,
    /// The records of the data that took no part in the run.
    pub dropped: Dropped,
}

impl HeldOut {
    /// Measures about `most` examples, in the slices' proportions.
    pub(crate) fn measure(state: &State, slices: &[Slice], most: usize, dropped: Dropped) -> Self {
        let total: usize = slices.iter().map(|slice| slice.batch.len()).sum();
        let score = |Slice { name, batch }: &Slice| {
            let count = (batch.len() * most.min(total)).div_ceil(total);
            let figures = state.measure(&**batch, count).into_iter();
            let figures = figures.filter(|(_, mean)| mean.is_finite());
            let figures = figures.map(|(name, mean)| (name.into(), mean)).collect();
            Scores { name: (*name).into(), examples: count as u64, figures }
        };
        let slices: Vec<_> =
            slices.iter().filter(|slice| slice.batch.len() > 0).map(score).collect();
        let examples = slices.iter().map(|slice| slice.examples).sum();
        let mut all = Scores { name: "all".into(), examples, figures: BTreeMap::new() };
        for slice in &slices {
            for (name, mean) in &slice.figures {
                *all.figures.entry(name.clone()).or_default() +=
                    mean * slice.examples as f64 / examples as f64;
            }
        }
        Self { all, slices, dropped }
    }
}
