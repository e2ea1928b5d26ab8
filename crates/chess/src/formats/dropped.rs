//! Telling the user of the records that were left out.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::formats::Problem;

/// Logs the first few bad records of a file.
pub fn report_skipped(path: &Path, skipped: u64, problems: &[Problem]) {
    const SHOWN: usize = 3;
    for Problem { line, reason } in problems.iter().take(SHOWN) {
        tracing::warn!("{}:{line}: skipped: {reason}", path.display());
    }
    if skipped > SHOWN as u64 {
        let more = skipped - SHOWN as u64;
        tracing::warn!("{}: {more} more skipped; `outply data inspect` lists them", path.display());
    }
}

/// How many rows were left out, for each reason.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropped(BTreeMap<String, u64>);

impl Dropped {
    /// How many were dropped for one reason.
    pub fn count(&self, reason: &str) -> u64 {
        self.0.get(reason).copied().unwrap_or(0)
    }

    /// Counts one.
    pub fn add(&mut self, reason: &str) {
        self.add_many(reason, 1);
    }

    /// Counts several.
    pub fn add_many(&mut self, reason: &str, count: u64) {
        if count > 0 {
            *self.0.entry(reason.into()).or_default() += count;
        }
    }

    /// For all reasons together.
    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reasons: Vec<_> = self.0.iter().map(|(why, count)| format!("{count} {why}")).collect();
        match self.total() {
            0 => f.write_str("none"),
            total => write!(f, "{total} ({})", reasons.join(", ")),
        }
    }
}
