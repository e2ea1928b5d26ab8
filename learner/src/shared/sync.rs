//! What the training thread and the connections use to share state.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use outply_run::Error;

/// The longest that the training thread waits before it checks for cancellation and looks at the clock again.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics while it holds a lock")
}

/// The first error that a connection meets which must end the whole run.
#[derive(Clone, Default)]
pub struct Failure(Arc<Mutex<Option<Error>>>);

impl Failure {
    /// Stores the error, and gives the status that closes the connection.
    pub fn raise(&self, error: impl Into<Error>) -> tonic::Status {
        locked(&self.0).get_or_insert(error.into());
        tonic::Status::unavailable("the learner has failed; its log says why")
    }

    pub fn check(&self) -> Result<(), Error> {
        locked(&self.0).take().map_or(Ok(()), Err)
    }
}
