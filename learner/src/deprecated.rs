//! Names of earlier releases, which keep working.

use std::path::Path;

use outply_formats::Problem;

/// Now [`outply_formats::report_skipped`].
#[deprecated = "moved to `outply_formats`"]
pub fn report_skipped(path: &Path, skipped: u64, problems: &[Problem]) {
    outply_formats::report_skipped(path, skipped, problems);
}
