//! The Python process, and the messages to and from it.
//!
//! A message is two lengths, a little JSON, and binary data. A request says whether it wants a reply, since
//! each costs both processes time. The failure of one that does not is the reply to the next that does.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::ClassError;

/// The variable that names the Python to use.
const PYTHON: &str = "OUTPLY_PYTHON";
/// The seconds that a class which has been told that it hangs gets to say where.
pub const GRACE: u64 = 10;

pub struct Process {
    program: String,
    child: Child,
    socket: UnixStream,
    /// The seconds that the next reply may take.
    pub patience: u64,
    /// Those that it has taken. They are counted and not timed, so that Ctrl-Z does no harm.
    waited: u64,
    has_replied: bool,
    /// Why no more can be asked, once the process has ended.
    ending: Option<ClassError>,
}

impl Process {
    /// It exits when its socket closes, so it cannot outlive this process.
    pub fn start(patience: u64) -> Result<Self, ClassError> {
        let program = std::env::var(PYTHON).unwrap_or("python3".into());
        let start = || {
            let (socket, theirs) = UnixStream::pair()?;
            socket.set_read_timeout(Some(Duration::from_secs(1)))?;
            socket.set_write_timeout(Some(Duration::from_secs(1)))?;
            let mut command = Command::new(&program);
            // What a class prints must not reach stdout, which may be a GUI's or hold JSON.
            command
                .args(["-u", "-m", "outply._host"])
                .env("PYTHONSAFEPATH", "1")
                .stdout(io::stderr());
            io::Result::Ok((command.stdin(OwnedFd::from(theirs)).spawn()?, socket))
        };
        let (child, socket) = start().map_err(|cause| {
            ClassError(format!(
                "cannot run {program}: {cause}; set {PYTHON} to a Python that has outply"
            ))
        })?;
        let (waited, has_replied, ending) = Default::default();
        Ok(Self { program, child, socket, patience, waited, has_replied, ending })
    }

    /// Queues a request.
    pub fn send(&mut self, request: &Value, data: &[u8]) -> Result<(), ClassError> {
        self.ending.clone().map_or(Ok(()), Err)?;
        let text = request.to_string();
        let lengths = [text.len(), data.len()].map(|length| (length as u64).to_le_bytes());
        let head = [lengths.as_flattened(), text.as_bytes()].concat();
        self.write_all(&head).and_then(|()| self.write_all(data)).map_err(|cause| self.end(&cause))
    }

    /// Waits for a reply.
    pub fn receive(&mut self) -> Result<(Value, Vec<u8>), ClassError> {
        let mut read = || {
            let mut lengths = [[0; 8]; 2];
            self.read_exact(lengths.as_flattened_mut())?;
            let [mut text, mut data] = lengths.map(|it| vec![0; u64::from_le_bytes(it) as usize]);
            self.read_exact(&mut text).and_then(|()| self.read_exact(&mut data))?;
            io::Result::Ok((serde_json::from_slice::<Value>(&text)?, data))
        };
        let (reply, data) = read().map_err(|cause| self.end(&cause))?;
        (self.has_replied, self.waited) = (true, 0);
        match reply["error"].as_str() {
            Some(error) => Err(ClassError(error.into())),
            None => Ok((reply, data)),
        }
    }

    /// Repeats a call on the socket until it gets somewhere. The alarm raises an exception in the class.
    fn patiently(
        &mut self,
        mut call: impl FnMut(&mut UnixStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match call(&mut self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.waited += 1,
                result => return result,
            }
            if self.waited == self.patience {
                kill_process(Pid::from_child(&self.child), Signal::ALARM)?;
            } else if self.waited > self.patience + GRACE {
                return Err(ErrorKind::TimedOut.into());
            }
        }
    }

    fn end(&mut self, cause: &io::Error) -> ClassError {
        let has_hung = cause.kind() == ErrorKind::TimedOut;
        // Python closes its socket a moment before it exits.
        for _ in 0..200 {
            if !has_hung && matches!(self.child.try_wait(), Ok(None)) {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        let _ = self.child.kill();
        let status = self.child.wait().map_or_else(|error| error.to_string(), |it| it.to_string());
        let Self { program, patience, has_replied, .. } = self;
        let why = if has_hung {
            format!(
                "the class has hung for {patience} s, beyond interrupting, where the stack above shows"
            )
        } else if *has_replied {
            format!("the class's Python process has died ({status}), perhaps for want of memory")
        } else {
            format!(
                "{program} could not start outply's Python package ({status}); install that there, as \
                 docs/networks.md says, or set {PYTHON} to a Python that has it"
            )
        };
        self.ending.insert(ClassError(why)).clone()
    }
}

impl Read for Process {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.read(buffer))
    }
}

impl Write for Process {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
