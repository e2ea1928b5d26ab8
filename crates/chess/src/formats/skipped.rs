//! Telling the user of a file's bad records.

use std::path::Path;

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
