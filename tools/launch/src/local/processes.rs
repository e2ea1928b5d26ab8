//! The processes of a local run. None outlives its parent: each stops when its stdin closes.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use outply_learner::Summary;
use rustix::process::Signal;
use serde::Deserialize;

use crate::LaunchError;

/// How long a worker has to exit by itself. It holds nothing that needs saving.
const WORKER_GRACE: Duration = Duration::from_secs(3);

struct Process {
    role: &'static str,
    child: Child,
}

/// What a role prints with `--json` when it fails.
#[derive(Deserialize)]
struct Failed {
    error: String,
}

impl Process {
    fn start(
        role: &'static str,
        arguments: &[OsString],
        configure: impl FnOnce(&mut Command),
    ) -> Result<Self, LaunchError> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args([role, "--json", "--supervised"])
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        configure(&mut command);
        let failed = |cause| LaunchError::Failed(format!("cannot start the {role}: {cause}"));
        Ok(Self { role, child: command.spawn().map_err(failed)? })
    }

    /// Waits for it to exit, and returns what it printed, or else its own error.
    fn result(&mut self) -> Result<String, LaunchError> {
        let mut printed = String::new();
        self.child.stdin.take();
        self.child
            .stdout
            .take()
            .map(|mut stdout| stdout.read_to_string(&mut printed))
            .transpose()?;
        let (role, status) = (self.role, self.child.wait()?);
        match serde_json::from_str(&printed) {
            _ if status.success() => Ok(printed),
            Ok(Failed { error }) if status.code() == Some(2) => Err(LaunchError::Input(error)),
            Ok(Failed { error }) => Err(LaunchError::Failed(format!("the {role} failed: {error}"))),
            Err(_) => Err(LaunchError::Failed(format!(
                "the {role} died ({status}); repeat the command with the same --run to resume"
            ))),
        }
    }
}

#[derive(Default)]
pub struct Processes {
    learner: Option<Process>,
    workers: Vec<Process>,
}

/// A Ctrl-C may reach a role before it has set its handler.
fn has_failed(status: ExitStatus) -> bool {
    !status.success() && status.signal() != Some(Signal::INT.as_raw())
}

impl Processes {
    /// Returns its process id. It logs and draws the progress display.
    pub fn start_learner(
        &mut self,
        arguments: &[OsString],
        settings_line: &str,
    ) -> Result<u32, LaunchError> {
        let learner = Process::start("learner", arguments, |command| {
            command.arg("--settings-from-parent");
        });
        let Process { child, .. } = self.learner.insert(learner?);
        // If it exits without reading, its status says why.
        let _ = child.stdin.as_mut().map(|stdin| writeln!(stdin, "{settings_line}"));
        Ok(child.id())
    }

    pub fn start_worker(
        &mut self,
        role: &'static str,
        arguments: &[OsString],
    ) -> Result<(), LaunchError> {
        let quieten = |command: &mut Command| {
            if std::env::var_os("OUTPLY_LOG").is_none() {
                command.env("OUTPLY_LOG", "warn");
            }
        };
        self.workers.push(Process::start(role, arguments, quieten)?);
        Ok(())
    }

    /// Whether the learner is running, and no worker has failed.
    pub fn all_is_well(&mut self) -> Result<bool, LaunchError> {
        for worker in &mut self.workers {
            if worker.child.try_wait()?.is_some_and(has_failed) {
                return Ok(false);
            }
        }
        Ok(self.learner.as_mut().map(|learner| learner.child.try_wait()).transpose()? == Some(None))
    }

    /// Stops every role, the learner once it has saved. The error is that of whichever failed first.
    pub fn finish(mut self) -> Result<Summary, LaunchError> {
        let mut failure = Ok(String::new());
        for worker in &mut self.workers {
            if failure.is_ok() && worker.child.try_wait()?.is_some_and(has_failed) {
                failure = worker.result();
            }
            worker.child.stdin.take();
        }
        let printed = self.learner.take().expect("the learner is started first").result();
        Ok(serde_json::from_str(&failure.and(printed)?)?)
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.workers.iter_mut().for_each(|worker| drop(worker.child.stdin.take()));
        let _ = self.learner.as_mut().map(Process::result);
        let deadline = Instant::now() + WORKER_GRACE;
        for Process { child, .. } in &mut self.workers {
            while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(10));
            }
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
