//! Tries each thing that a run needs, and says how to mend what fails. It leaves nothing behind.

mod device;
mod disk;
mod engine;
mod torch;

use std::fmt;
use std::path::Path;

use outply_model::DeviceChoice;
use outply_run::Error;
use serde::Serialize;

/// What each check found.
#[derive(Serialize)]
pub struct Report {
    ok: bool,
    checks: Vec<Check>,
    #[serde(skip)]
    bad_input: bool,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
    /// Null if the check passed.
    remedy: Option<&'static str>,
}

struct Fault {
    detail: String,
    remedy: &'static str,
    /// Whether a flag is to blame, and not the machine.
    bad_input: bool,
}

/// What a check found, in words.
type Finding = Result<String, Fault>;

impl Report {
    /// Runs every check. `run` is a directory on the disk to be checked, and need not exist.
    pub fn check(stockfish: Option<&Path>, device: DeviceChoice, run: &Path) -> Self {
        // The device goes first: libtorch looks for CUDA once, before its first tensor.
        let device = device::check(device);
        let findings = [
            ("engine", engine::check(stockfish)),
            ("libtorch", torch::check_library()),
            ("device", device),
            ("disk", disk::check(run)),
        ];
        let bad_input =
            findings.iter().any(|(_, found)| found.as_ref().is_err_and(|f| f.bad_input));
        let checks = Vec::from(findings.map(|(name, finding)| match finding {
            Ok(detail) => Check { name, ok: true, detail, remedy: None },
            Err(fault) => {
                Check { name, ok: false, detail: fault.detail, remedy: Some(fault.remedy) }
            }
        }));
        Self { ok: checks.iter().all(|check| check.ok), checks, bad_input }
    }

    /// Fails unless every check passed.
    pub fn verdict(&self) -> Result<(), Error> {
        let failed: Vec<_> = self.checks.iter().filter(|it| !it.ok).map(|it| it.name).collect();
        let blame = if self.bad_input { Error::Input } else { Error::Failed };
        let message = format!("not ready to train: mend the {}", failed.join(" and the "));
        if self.ok { Ok(()) } else { Err(blame(message)) }
    }
}

impl Fault {
    fn new(detail: impl ToString, remedy: &'static str) -> Self {
        Self { detail: detail.to_string(), remedy, bad_input: false }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { name, ok, detail, remedy } in &self.checks {
            writeln!(f, "{:<4}  {name:<8}  {detail}", if *ok { "ok" } else { "FAIL" })?;
            if let Some(remedy) = remedy {
                writeln!(f, "{:16}To mend it, {remedy}.", "")?;
            }
        }
        Ok(())
    }
}
