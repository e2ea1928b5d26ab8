//! How a network does on examples that it is never trained on.

use std::collections::BTreeMap;

use outply_chess::formats::Dropped;
use outply_run::Error;
use serde::{Deserialize, Serialize};

use crate::training::source::ValidationSet;
use crate::training::stage::AnyBatch;
use crate::training::state::State;

/// An objective's metrics on some examples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scores {
    /// Which examples.
    pub name: String,
    /// How many.
    pub examples: u64,
    /// Means, by name.
    #[serde(flatten)]
    pub figures: BTreeMap<String, f64>,
}

/// The metrics of a run's held-out examples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    pub(crate) fn measure(
        state: &State,
        set: ValidationSet<AnyBatch>,
        most: usize,
    ) -> Result<Self, Error> {
        let ValidationSet { slices, dropped } = set;
        let total: usize = slices.iter().map(|(_, batch)| batch.len()).sum();
        let score = |(name, batch): &(&str, AnyBatch)| {
            let count = (batch.len() * most.min(total)).div_ceil(total);
            let figures = state.measure(&**batch, count)?.into_iter();
            let figures = figures.filter(|(_, mean)| mean.is_finite());
            let figures = figures.map(|(name, mean)| (name.into(), mean)).collect();
            Ok(Scores { name: (*name).into(), examples: count as u64, figures })
        };
        let slices = slices.iter().filter(|(_, batch)| batch.len() > 0).map(score);
        let slices = slices.collect::<Result<Vec<_>, Error>>()?;
        let examples = slices.iter().map(|slice| slice.examples).sum();
        let mut all = Scores { name: "all".into(), examples, figures: BTreeMap::new() };
        for slice in &slices {
            for (name, mean) in &slice.figures {
                *all.figures.entry(name.clone()).or_default() +=
                    mean * slice.examples as f64 / examples as f64;
            }
        }
        Ok(Self { all, slices, dropped })
    }
}
