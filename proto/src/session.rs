//! A two-way stream, for a thread that would rather block than await.

use std::time::Duration;

use crossbeam_channel::{Receiver, Select, TryRecvError};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tonic::{Status, Streaming};

use crate::SessionError;

/// Messages that may wait in each direction, before their sender has to.
pub(crate) const QUEUE: usize = 8;

/// A worker's conversation with the learner. It sends `Out`s and receives `Event`s.
pub struct Session<Out, Event> {
    outgoing: mpsc::Sender<Out>,
    events: Receiver<Result<Event, Status>>,
}

/// The result of a call, unless `stop` is cancelled first.
pub(crate) async fn until<T>(
    stop: &CancellationToken,
    call: impl Future<Output = Result<T, Status>>,
) -> Result<T, Status> {
    stop.run_until_cancelled(call).await.unwrap_or_else(|| Err(Status::cancelled("interrupted")))
}

pub(crate) fn closed() -> Status {
    Status::unavailable("the learner closed the connection")
}

impl<Out, Event: Send + 'static> Session<Out, Event> {
    /// Reads `incoming` on a thread of its own, where `decode` turns messages into events.
    pub(crate) fn new<In: Send + 'static>(
        runtime: Handle,
        outgoing: mpsc::Sender<Out>,
        mut incoming: Streaming<In>,
        mut decode: impl FnMut(In) -> Result<Option<Event>, Status> + Send + 'static,
        stop: CancellationToken,
    ) -> Self {
        let (sender, events) = crossbeam_channel::bounded(QUEUE);
        std::thread::spawn(move || {
            loop {
                let next = runtime.block_on(until(&stop, incoming.message()));
                let message = next.and_then(|message| message.ok_or_else(closed));
                let Some(event) = message.and_then(&mut decode).transpose() else { continue };
                let failed = event.is_err();
                if sender.send(event).is_err() || failed {
                    return;
                }
            }
        });
        Self { outgoing, events }
    }

    /// Queues a message. If the stream has ended, the next event says why.
    pub fn send(&self, message: Out) {
        let _ = self.outgoing.blocking_send(message);
    }

    /// Waits for the next event.
    pub fn next(&self) -> Result<Event, Status> {
        self.events.recv().unwrap_or_else(|_| Err(closed()))
    }

    /// The next event, if it has already arrived.
    pub fn poll(&self) -> Result<Option<Event>, Status> {
        match self.events.try_recv() {
            Ok(event) => event.map(Some),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => Err(closed()),
        }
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

    /// Waits for the next event, or until `other` has a message.
    pub(crate) fn next_or<T>(&self, other: &Receiver<T>) -> Result<Option<Event>, Status> {
        let mut select = Select::new();
        select.recv(&self.events);
        select.recv(other);
        select.ready();
        self.poll()
    }

    /// Sends a last message, and gives it a moment to arrive before the process exits.
    pub fn send_last(self, message: Out) {
        let _ = self.outgoing.try_send(message);
        while let Ok(Ok(_)) = self.events.recv_timeout(Duration::from_secs(1)) {}
    }
}
