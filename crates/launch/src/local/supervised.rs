//! Keeping one role of a local run alive: if it dies or hangs, it is started again after a pause, until its
//! fault repeats.

use std::time::Instant;

use outply_run::Error;

use super::process::{Ending, Launch, Process};
use super::watchdog::Watchdog;
use crate::Retries;

enum State {
    /// To be started at that time.
    Due(Instant),
    Running(Process, Watchdog),
    Done(String),
}

pub struct Supervised {
    pub launch: Launch,
    state: State,
    /// Reads a count that changes when the role gets work done.
    work: Box<dyn Fn() -> u64>,
    work_at_start: u64,
    /// For how many seconds the run has been missing something from the role, if it is.
    overdue: Box<dyn Fn() -> Option<f64>>,
    retries: Retries,
    last_failure: Option<Error>,
    /// Whether the run has had this role before, under a learner that has since died.
    pub has_run_before: bool,
}

impl Supervised {
    pub fn new(
        launch: Launch,
        work: impl Fn() -> u64 + 'static,
        overdue: impl Fn() -> Option<f64> + 'static,
    ) -> Self {
        Self {
            launch,
            state: State::Due(Instant::now()),
            work: Box::new(work),
            work_at_start: 0,
            overdue: Box::new(overdue),
            retries: Retries::default(),
            last_failure: None,
            has_run_before: false,
        }
    }

    pub fn process(&mut self) -> Option<&mut Process> {
        if let State::Running(process, _) = &mut self.state { Some(process) } else { None }
    }

    pub fn is_done(&self) -> bool {
        matches!(self.state, State::Done(_))
    }

    /// Starts the role if that is due, and notices if it has ended or hung. An error ends the run.
    pub fn poll(&mut self) -> Result<(), Error> {
        let has_ended = self.process().is_some_and(Process::has_ended);
        match &mut self.state {
            State::Due(at) if *at <= Instant::now() => {
                self.work_at_start = (self.work)();
                self.state = State::Running(self.launch.start()?, Watchdog::new());
            }
            State::Running(process, _) if has_ended => {
                self.state = match process.end()? {
                    Ending::Done(printed) => State::Done(printed),
                    Ending::Failed(error) if self.is_final(&error) => return Err(error),
                    Ending::Failed(error) | Ending::Died(error) => self.retry(error)?,
                };
            }
            State::Running(process, watchdog) => {
                let has_hung = watchdog.finds_hung(process.id(), &*self.overdue);
                if has_hung {
                    process.kill();
                    let cause = format!("the {} has hung, and was killed", self.launch.role);
                    self.state = self.retry(Error::Failed(cause))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The learner's own errors, such as a full disk, need the user. So does a worker's bad input, unless
    /// the same input has worked before: an engine that is killed while it starts looks like a bad one.
    fn is_final(&self, error: &Error) -> bool {
        let is_learner = self.launch.settings_line.is_some();
        is_learner || (error.is_bad_input() && self.last_failure.is_none() && !self.has_run_before)
    }

    fn retry(&mut self, error: Error) -> Result<State, Error> {
        let has_worked = ![0, self.work_at_start].contains(&(self.work)());
        let Some(pause) = self.retries.after_failure(has_worked) else {
            return Err(Error::Failed(format!(
                "{error}. That keeps happening, so the run has stopped; if the system is killing it \
                 for want of memory, free some. The same command with the same --run resumes"
            )));
        };
        tracing::warn!("{error}; starting it again in {pause:.1?}");
        self.last_failure = Some(error);
        Ok(State::Due(Instant::now() + pause))
    }

    /// Stops the role, and returns what it printed.
    pub fn finish(self) -> Result<String, Error> {
        match self.state {
            State::Done(printed) => Ok(printed),
            State::Running(mut process, _) => match process.end()? {
                Ending::Done(printed) => Ok(printed),
                Ending::Failed(error) | Ending::Died(error) => Err(error),
            },
            State::Due(_) => Err(self
                .last_failure
                .unwrap_or(Error::Failed("stopped before the run began".into()))),
        }
    }
}
