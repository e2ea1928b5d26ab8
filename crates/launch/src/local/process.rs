//! One process of a local run. It does not outlive its parent: it stops when its stdin closes.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use outply_run::Error;
use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;

/// How long a worker has to exit by itself. It holds nothing that needs saving.
const WORKER_GRACE: Duration = Duration::from_secs(3);

/// How to start a role, as a subcommand of the present program.
pub struct Launch {
    pub role: &'static str,
    pub flags: Vec<OsString>,
    /// The learner's settings. A worker has none.
    pub settings_line: Option<String>,
}

pub struct Process {
    role: &'static str,
    child: Child,
    /// When it is killed if it has not stopped. The learner has none, because it must save.
    grace: Option<Duration>,
    asked_to_stop: Option<Instant>,
}

/// How a process ended.
pub enum Ending {
    /// With what it printed.
    Done(String),
    /// With an error of its own.
    Failed(Error),
    /// By a signal or a panic.
    Died(Error),
}

/// What a role prints with `--json` when it fails.
#[derive(Deserialize)]
struct Failed {
    error: String,
}

impl Launch {
    pub fn start(&self) -> Result<Process, Error> {
        let Self { role, flags, settings_line } = self;
        // Once a new build has replaced the program's file, only this link still names it.
        let program = Some(std::env::current_exe()?).filter(|path| path.exists());
        let mut command = Command::new(program.unwrap_or("/proc/self/exe".into()));
        command.args([role, "--json", "--supervised"]).args(flags);
        if settings_line.is_some() {
            command.arg("--settings-from-parent");
        } else {
            // Only the learner logs progress, and a worker that someone stops is started again.
            command.arg("--fail-if-interrupted");
            command.env("OUTPLY_LOG", std::env::var_os("OUTPLY_LOG").unwrap_or("warn".into()));
        }
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child =
            child.map_err(|cause| Error::Failed(format!("cannot start the {role}: {cause}")))?;
        if let Some((stdin, line)) = child.stdin.as_mut().zip(settings_line.as_ref()) {
            // If it exits without reading, its status says why.
            let _ = writeln!(stdin, "{line}");
        }
        let grace = settings_line.is_none().then_some(WORKER_GRACE);
        Ok(Process { role, child, grace, asked_to_stop: None })
    }
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
    }

    pub fn ask_to_stop(&mut self) {
        // One that has been suspended could not hear it.
        if !self.has_ended() {
            let _ = kill_process(Pid::from_child(&self.child), Signal::CONT);
        }
        self.child.stdin.take();
        self.asked_to_stop.get_or_insert_with(Instant::now);
    }

    /// Asks it to stop, and waits until it has.
    pub fn end(&mut self) -> Result<Ending, Error> {
        self.ask_to_stop();
        let mut printed = String::new();
        if let Some(mut stdout) = self.child.stdout.take() {
            stdout.read_to_string(&mut printed)?;
        }
        let (role, status) = (self.role, self.child.wait()?);
        Ok(match serde_json::from_str(&printed) {
            _ if status.success() => Ending::Done(printed),
            Ok(Failed { error }) if status.code() == Some(2) => Ending::Failed(Error::Input(error)),
            Ok(Failed { error }) => {
                Ending::Failed(Error::Failed(format!("the {role} failed: {error}")))
            }
            Err(_) => Ending::Died(Error::Failed(format!("the {role} died ({status})"))),
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.ask_to_stop();
        if let Some((asked, grace)) = self.asked_to_stop.zip(self.grace) {
            while !self.has_ended() && asked.elapsed() < grace {
                std::thread::sleep(Duration::from_millis(10));
            }
            self.kill();
        }
        let _ = self.end();
    }
}
