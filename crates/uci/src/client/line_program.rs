//! Any program that answers each line of its input with one line, under the same guard as an engine.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::client::patience::Patience;
use crate::client::process::Process;
use crate::client::spawn::Group;
use crate::{EngineCommand, EngineError};

/// A running program. It dies when this is dropped or this process is killed.
pub struct LineProgram {
    process: Process,
    timeout: Duration,
    failure: Option<EngineError>,
}

impl LineProgram {
    /// `command` is split into words as a shell would, and `timeout` is for each answer.
    pub fn start(command: &str, timeout: Duration) -> Result<Self, EngineError> {
        // In a group of its own it outlives Ctrl-C, which lets its caller stop in good order.
        let mut process = Process::start(&EngineCommand::parse(command)?, Group::Own)?;
        process.shows_stderr = true;
        Ok(Self { process, timeout, failure: None })
    }

    /// After a crash or a hang, every call returns the same error.
    pub fn ask(&mut self, line: &str) -> Result<String, EngineError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        self.process.send(line);
        self.process.send("\n");
        let never = CancellationToken::new();
        let answer = self.process.line(&mut Patience::new(self.timeout, &never)).map(String::from);
        answer.inspect_err(|error| self.failure = Some(error.clone()))
    }
}
