//! An engine's process, as lines in and lines out. No read or write on its pipes ever blocks.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::ioctl_fionbio;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};

use crate::client::error::excerpt;
use crate::client::patience::Patience;
use crate::client::spawn::{Group, spawn};
use crate::{EngineCommand, EngineError};

const MAX_LINE: usize = 1 << 20;
/// A pipe's default capacity, so that one read empties it.
const READ_SIZE: usize = 1 << 16;
const STDERR_KEPT: usize = 1024;
/// Lines that an engine writes in its usual work.
const ROUTINE: [&str; 5] = ["info depth", "bestmove", "readyok", "option ", "id "];
const COMPLAINTS: [&str; 7] =
    ["error", "fail", "cannot", "could not", "unable", "not found", "no such"];

pub(crate) struct Process {
    /// What errors call it: the program, until the handshake gives a name.
    pub name: String,
    /// Whether what it writes to stderr goes on to this process's own.
    pub shows_stderr: bool,
    child: Child,
    group: Group,
    reaped: bool,
    stdin: ChildStdin,
    stdout: ChildStdout,
    stderr: Option<ChildStderr>,
    unsent: Vec<u8>,
    received: Vec<u8>,
    /// How much of `received` has been handed out as lines.
    consumed: usize,
    stderr_tail: Vec<u8>,
    /// The first line of stdout that tells of a fault. Many engines write theirs there.
    complaint: Option<String>,
    scratch: Box<[u8]>,
}

impl Process {
    pub fn start(engine: &EngineCommand, group: Group) -> Result<Self, EngineError> {
        let name = engine.program.display().to_string();
        let refuse = |error: io::Error| {
            let remedy = match error.kind() {
                ErrorKind::NotFound => "; check the path",
                ErrorKind::PermissionDenied => "; it must be an executable file",
                _ => "",
            };
            EngineError::Command { command: name.clone(), reason: format!("{error}{remedy}") }
        };
        let mut command = Command::new(&engine.program);
        command.args(&engine.arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = spawn(command, group).map_err(refuse)?;
        let process = Self {
            name: name.clone(),
            stdin: child.stdin.take().expect("stdin is piped"),
            stdout: child.stdout.take().expect("stdout is piped"),
            stderr: child.stderr.take(),
            child,
            group,
            reaped: false,
            shows_stderr: false,
            unsent: Vec::new(),
            received: Vec::new(),
            consumed: 0,
            stderr_tail: Vec::new(),
            complaint: None,
            scratch: vec![0; READ_SIZE].into(),
        };
        ioctl_fionbio(&process.stdin, true).map_err(|error| refuse(error.into()))?;
        Ok(process)
    }

    /// Queues whole lines. They are written while the caller waits for output.
    pub fn send(&mut self, lines: &str) {
        self.unsent.extend_from_slice(lines.as_bytes());
    }

    /// Writes as much of the queued input as the pipe takes.
    pub fn flush(&mut self) {
        if self.unsent.is_empty() {
            return;
        }
        match self.stdin.write(&self.unsent) {
            Ok(written) => drop(self.unsent.drain(..written)),
            Err(e) if matches!(e.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // It has closed its input. What it wrote before still counts, and then it is found out.
            Err(_) => self.unsent.clear(),
        }
    }

    /// Whether [`Self::line`] would return without touching a pipe.
    pub fn has_line(&self) -> bool {
        self.received[self.consumed..].contains(&b'\n')
    }

    /// Waits for the next line of output.
    pub fn line(&mut self, patience: &mut Patience) -> Result<Cow<'_, str>, EngineError> {
        let mut searched = 0;
        loop {
            let unread = &self.received[self.consumed..];
            let end = unread[searched..].iter().position(|&byte| byte == b'\n');
            searched = end.map_or(unread.len(), |end| searched + end);
            if searched > MAX_LINE {
                return Err(self.fault("wrote a line longer than the limit of 1 MiB"));
            }
            if end.is_some() {
                let start = self.consumed;
                self.consumed += searched + 1;
                let line = String::from_utf8_lossy(&self.received[start..start + searched]);
                if self.complaint.is_none() && !ROUTINE.iter().any(|start| line.starts_with(start))
                {
                    let lowercase = line.to_lowercase();
                    self.complaint = COMPLAINTS
                        .iter()
                        .any(|word| lowercase.contains(word))
                        .then(|| excerpt(&line));
                }
                return Ok(line);
            }
            if patience.interrupted() {
                return Err(EngineError::Interrupted);
            }
            let Some(wait) = patience.next_wait() else {
                let waited = patience.allowance;
                return Err(EngineError::Hung { engine: self.name.clone(), waited });
            };
            self.exchange(wait)?;
        }
    }

    pub fn fault(&self, fault: impl Into<String>) -> EngineError {
        EngineError::Protocol { engine: self.name.clone(), fault: fault.into() }
    }

    /// Adds what the engine itself has said of its trouble to a crash or a hang.
    pub fn with_complaint(&self, error: EngineError) -> EngineError {
        match error {
            EngineError::Crashed { engine, how } if let Some(said) = &self.complaint => {
                EngineError::Crashed { engine, how: format!("{how}; its output had {said:?}") }
            }
            EngineError::Hung { waited, .. }
                if let Some(said) = self.complaint.clone().or_else(|| self.last_of_stderr()) =>
            {
                let seconds = waited.as_secs_f64();
                self.fault(format!("gave no answer within {seconds:.1} s, after writing {said:?}"))
            }
            error => error,
        }
    }

    fn last_of_stderr(&self) -> Option<String> {
        String::from_utf8_lossy(&self.stderr_tail).trim().lines().next_back().map(excerpt)
    }

    /// Writes what it can, waits for a pipe to be ready, and reads what there is.
    fn exchange(&mut self, wait: Duration) -> Result<(), EngineError> {
        self.flush();
        let (stdout_ready, stderr_ready) = self.ready(wait);
        if stderr_ready {
            self.read_stderr();
        }
        if !stdout_ready {
            // A child of the engine may hold the pipe open after the engine itself has died.
            let dead = self.has_exited() && !self.ready(Duration::ZERO).0;
            return if dead { Err(self.post_mortem()) } else { Ok(()) };
        }
        self.received.drain(..std::mem::take(&mut self.consumed));
        match self.stdout.read(&mut self.scratch) {
            Ok(length @ 1..) => self.received.extend_from_slice(&self.scratch[..length]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            _ => return Err(self.post_mortem()),
        }
        Ok(())
    }

    /// Whether stdout and stderr can be read. Room for queued input also ends the wait.
    fn ready(&self, wait: Duration) -> (bool, bool) {
        let mut pipes = Vec::with_capacity(3);
        pipes.push(PollFd::new(&self.stdout, PollFlags::IN));
        pipes.extend(self.stderr.iter().map(|stderr| PollFd::new(stderr, PollFlags::IN)));
        if !self.unsent.is_empty() {
            pipes.push(PollFd::new(&self.stdin, PollFlags::OUT));
        }
        // A signal ends the wait early with nothing ready, and the caller comes round again.
        let _ = poll(&mut pipes, Some(&Timespec::try_from(wait).unwrap_or_default()));
        let ready = |index: usize| !pipes[index].revents().is_empty();
        (ready(0), self.stderr.is_some() && ready(1))
    }

    fn read_stderr(&mut self) {
        match self.stderr.as_mut().map(|stderr| stderr.read(&mut self.scratch)) {
            Some(Ok(length @ 1..)) => {
                if self.shows_stderr {
                    drop(io::stderr().write_all(&self.scratch[..length]));
                }
                self.stderr_tail.extend_from_slice(&self.scratch[..length]);
                self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_KEPT));
            }
            _ => self.stderr = None,
        }
    }

    /// Looks without reaping, so that the id cannot be reused before the group is killed.
    fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.child)), options), Ok(None))
    }

    /// Gives the process a moment to exit, and says whether it did.
    pub fn exits_soon(&self) -> bool {
        (0..100).any(|_| {
            self.has_exited() || {
                std::thread::sleep(Duration::from_millis(5));
                false
            }
        })
    }

    fn post_mortem(&mut self) -> EngineError {
        let exited = self.exits_soon();
        if self.ready(Duration::ZERO).1 {
            self.read_stderr();
        }
        self.kill();
        let status = self.child.wait().ok().filter(|_| exited);
        let mut how = match status.map(|status| (status.code(), status.signal())) {
            Some((Some(code), _)) => format!("exited with status {code}"),
            Some((_, Some(signal))) => format!("was killed by signal {signal}"),
            _ => "closed its output".into(),
        };
        if let Some(last) = self.last_of_stderr() {
            how += &format!(" after writing {last:?}");
        }
        EngineError::Crashed { engine: self.name.clone(), how }
    }

    /// Ends the process, and its group if it has its own. SIGTERM comes first, since Stockfish 18 then frees its
    /// shared memory. SIGKILL ends one that ignores that.
    pub fn kill(&mut self) {
        if std::mem::replace(&mut self.reaped, true) {
            return;
        }
        let pid = Pid::from_child(&self.child);
        let send = if self.group == Group::Own { kill_process_group } else { kill_process };
        let _ = [Signal::TERM, Signal::CONT].map(|signal| send(pid, signal));
        self.exits_soon();
        let _ = send(pid, Signal::KILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
