//! Keeping a mirror up to date while its run trains. Storage that is down never stops training.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::Error;
use crate::mirror::Mirror;
use crate::store::Run;

/// How often the mirror is compared with the run.
const POLL_INTERVAL: Duration = Duration::from_secs(5);
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

/// A thread that pushes a run to its mirror.
pub struct BackgroundMirror {
    /// Dropped when training ends.
    training: Sender<()>,
    thread: JoinHandle<Result<Vec<u64>, Error>>,
}

impl BackgroundMirror {
    /// Pushes whenever the run has a new checkpoint or evaluation.
    pub fn start(mirror: Mirror, run: Run) -> Self {
        let (training, ended) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            follow(&mirror, &run, &ended);
            mirror.push(&run)
        });
        Self { training, thread }
    }

    /// Pushes once more. Only this push's failure is an error.
    pub fn finish(self) -> Result<(), Error> {
        drop(self.training);
        self.thread.join().expect("mirroring does not panic").map(drop)
    }
}

fn follow(mirror: &Mirror, run: &Run, ended: &Receiver<()>) {
    let (mut pushed, mut wait) = (None, Duration::ZERO);
    while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        let contents =
            run.list().ok().and_then(|listing| serde_json::to_string(&listing.entries).ok());
        wait = POLL_INTERVAL;
        if contents != pushed {
            match mirror.push(run) {
                Ok(_) => pushed = contents,
                Err(error) => {
                    tracing::warn!("the mirror is behind, and will be tried again: {error}");
                    wait = RETRY_INTERVAL;
                }
            }
        }
    }
}
