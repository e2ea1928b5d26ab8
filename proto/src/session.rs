//! A two-way stream, for a thread that would rather block than await.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Select};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tonic::{Status, Streaming};

use crate::SessionError;

/// How long a blocked thread may take to notice the stop flag.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Messages that may wait in each direction, before their sender has to.
pub(crate) const QUEUE: usize = 8;

/// A worker's conversation with the learner. It sends `Out`s and receives `Event`s.
pub struct Session<Out, Event> {
    outgoing: mpsc::Sender<Out>,
    events: Receiver<Result<Event, Status>>,
    stop: Arc<AtomicBool>,
}

pub(crate) fn stopped() -> Status {
    Status::cancelled("interrupted")
}

fn closed() -> Status {
    Status::unavailable("the learner closed the connection")
}

impl<Out, Event: Send + 'static> Session<Out, Event> {
    /// Reads `incoming` on a thread of its own, where `decode` turns messages into events.
    pub(crate) fn new<In: Send + 'static>(
        runtime: Handle,
        outgoing: mpsc::Sender<Out>,
        mut incoming: Streaming<In>,
        mut decode: impl FnMut(In) -> Result<Option<Event>, Status> + Send + 'static,
        stop: Arc<AtomicBool>,
    ) -> Self {
        let (sender, events) = crossbeam_channel::bounded(QUEUE);
        std::thread::spawn(move || {
            loop {
                let message =
                    runtime.block_on(incoming.message()).and_then(|m| m.ok_or_else(closed));
                let Some(event) = message.and_then(&mut decode).transpose() else { continue };
                let failed = event.is_err();
                if sender.send(event).is_err() || failed {
                    return;
                }
            }
        });
        Self { outgoing, events, stop }
    }

    /// Queues a message. If the stream has ended, the next event says why.
    pub fn send(&self, message: Out) {
        let _ = self.outgoing.blocking_send(message);
    }

    /// Waits for the next event.
    pub fn next(&self) -> Result<Event, Status> {
        loop {
            if let Some(event) = self.next_within(POLL_INTERVAL)? {
                return Ok(event);
            }
        }
    }

    /// The next event, if it has already arrived.
    pub fn poll(&self) -> Result<Option<Event>, Status> {
        self.next_within(Duration::ZERO)
    }

    /// Forgives a failed call to a learner that had already said that the run is over, and may have exited.
    pub fn unless_finished<E>(
        &self,
        result: Result<(), SessionError<E>>,
        is_finished: impl Fn(&Event) -> bool,
    ) -> Result<(), SessionError<E>> {
        let has_finished = || self.events.try_iter().flatten().any(|event| is_finished(&event));
        match result {
            Err(SessionError::Link(_)) if has_finished() => Ok(()),
            result => result,
        }
    }

    /// Waits briefly for the next event, and no longer than until `other` has a message.
    pub(crate) fn next_or<T>(&self, other: &Receiver<T>) -> Result<Option<Event>, Status> {
        let mut select = Select::new();
        select.recv(&self.events);
        select.recv(other);
        let _ = select.ready_timeout(POLL_INTERVAL);
        self.poll()
    }

    /// Sends a last message, and gives it a moment to arrive before the process exits.
    pub fn send_last(self, message: Out) {
        let _ = self.outgoing.try_send(message);
        while let Ok(Ok(_)) = self.events.recv_timeout(Duration::from_secs(1)) {}
    }

    fn next_within(&self, wait: Duration) -> Result<Option<Event>, Status> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(stopped());
        }
        match self.events.recv_timeout(wait) {
            Ok(event) => event.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(closed()),
        }
    }
}
