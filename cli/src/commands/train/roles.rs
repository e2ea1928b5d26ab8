//! The processes that `train` starts. None outlives it: each stops when its stdin closes.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;
use outply_learner::Summary;
use serde::Deserialize;
use signal_hook::consts::SIGINT;

use crate::failure::bad_usage;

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
    ) -> anyhow::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args([role, "--json", "--supervised"])
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        configure(&mut command);
        Ok(Self {
            role,
            child: command.spawn().with_context(|| format!("cannot start the {role}"))?,
        })
    }

    /// Waits for it to exit, and returns what it printed, or else its own error.
    fn result(&mut self) -> anyhow::Result<String> {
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
            Ok(Failed { error }) if status.code() == Some(2) => Err(bad_usage(error)),
            Ok(Failed { error }) => anyhow::bail!("the {role} failed: {error}"),
            Err(_) => anyhow::bail!(
                "the {role} died ({status}); repeat the command with the same --run to resume"
            ),
        }
    }
}

#[derive(Default)]
pub struct Roles {
    learner: Option<Process>,
    workers: Vec<Process>,
}

/// A Ctrl-C may reach a role before it has set its handler.
fn has_failed(status: ExitStatus) -> bool {
    !status.success() && status.signal() != Some(SIGINT)
}

impl Roles {
    /// Returns its process id. It logs and draws the progress display.
    pub fn start_learner(&mut self, arguments: &[OsString]) -> anyhow::Result<u32> {
        Ok(self.learner.insert(Process::start("learner", arguments, |_| ())?).child.id())
    }

    pub fn start_worker(
        &mut self,
        role: &'static str,
        arguments: &[OsString],
    ) -> anyhow::Result<()> {
        let quieten = |command: &mut Command| {
            if std::env::var_os("OUTPLY_LOG").is_none() {
                command.env("OUTPLY_LOG", "warn");
            }
        };
        self.workers.push(Process::start(role, arguments, quieten)?);
        Ok(())
    }

    /// Whether the learner is running, and no worker has failed.
    pub fn all_is_well(&mut self) -> anyhow::Result<bool> {
        for worker in &mut self.workers {
            if worker.child.try_wait()?.is_some_and(has_failed) {
                return Ok(false);
            }
        }
        Ok(self.learner.as_mut().map(|learner| learner.child.try_wait()).transpose()? == Some(None))
    }

    /// Stops every role, the learner once it has saved. The error is that of whichever failed first.
    pub fn finish(mut self) -> anyhow::Result<Summary> {
        let mut failure = Ok(String::new());
        for worker in &mut self.workers {
            if failure.is_ok() && worker.child.try_wait()?.is_some_and(has_failed) {
                failure = worker.result();
            }
            worker.child.stdin.take();
        }
        let printed = self.learner.take().context("no learner was started")?.result();
        Ok(serde_json::from_str(&failure.and(printed)?)?)
    }
}

impl Drop for Roles {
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
