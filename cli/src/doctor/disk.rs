//! Checking the disk.

use std::io::Write;
use std::path::Path;

use crate::doctor::{Fault, Finding};

/// Room for the checkpoints and logs of a default run, many times over.
const MIN_FREE_BYTES: u64 = 500_000_000;

/// Writes and syncs a file as a checkpoint would, and leaves nothing behind.
pub fn check(run: &Path) -> Finding {
    const REMEDY: &str = "give `train` a --run directory that you can write to";
    let fault = |path: &Path, error: std::io::Error| {
        Fault::new(format!("cannot write to {}: {error}", path.display()), REMEDY)
    };
    let run = std::path::absolute(run).map_err(|error| fault(run, error))?;
    let existing = run.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(&run);
    let space = rustix::fs::statvfs(existing).map_err(|error| fault(existing, error.into()))?;
    let free = space.f_bavail.saturating_mul(space.f_frsize);
    let found = format!("{:.1} GB free for {}", free as f64 / 1e9, run.display());
    let written = tempfile::tempfile_in(existing).and_then(|mut file| {
        file.write_all(&[0; 4096])?;
        file.sync_all()
    });
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::StorageFull => {
            Err(fault(existing, error))
        }
        Ok(()) if free >= MIN_FREE_BYTES => Ok(found),
        _ => Err(Fault::new(
            format!("only {found}; keep {:.1} GB free", MIN_FREE_BYTES as f64 / 1e9),
            "delete old runs, or give `train` a --run directory on a larger disk",
        )),
    }
}
