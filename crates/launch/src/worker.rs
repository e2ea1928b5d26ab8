//! How a worker finds its learner: at a URL, or wherever its run directory says that it now is.

use std::path::Path;
use std::time::{Duration, Instant};

use outply_proto::{Credentials, LinkError, Remote, WorkerExit};
use outply_run::Error;
use outply_run::store::{Activity, Role, Run, Status};
use tokio_util::sync::CancellationToken;

/// How long a worker that follows a run directory tries one address before it reads the next.
const ADDRESS_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// An actor's or an evaluator's way to its learner.
pub struct Worker {
    /// Which of the two it is.
    pub role: Role,
    /// A URL, or a run directory.
    pub learner: String,
    /// What it takes to connect.
    pub credentials: Credentials,
    /// How long it may go without a learner.
    pub patience: Duration,
    /// Makes it stop.
    pub stop: CancellationToken,
}

impl Worker {
    /// Has `work` serve the learner for as long as the run needs this role. `work` is given the learner, and
    /// how long to go on trying to reach it.
    pub fn serve(
        &self,
        mut work: impl FnMut(&Remote, Duration) -> Result<WorkerExit, Error>,
    ) -> Result<WorkerExit, Error> {
        let mut work_at =
            |url: &str, patience| work(&self.credentials.remote(url, self.stop.clone())?, patience);
        let (learner, root) = (&self.learner, Path::new(&self.learner));
        if is_address(learner) && !root.is_dir() {
            return work_at(learner, self.patience);
        }
        let status = || Run::open(root).ok()?.snapshot::<Status>();
        let progress = || status().map(|status| (status.step, status.unevaluated));
        let mut last_seen = Instant::now();
        while !self.stop.is_cancelled() {
            if status().is_some_and(|status| self.is_needless(status.activity)) {
                return Ok(WorkerExit::Finished);
            }
            let mut failure = Error::Failed(format!(
                "no learner is running {learner}; start it, or raise --patience"
            ));
            if let Ok(endpoints) = Run::open(root).and_then(|run| run.endpoints()) {
                let before = progress();
                failure = match work_at(&endpoints.grpc, ADDRESS_TIMEOUT.min(self.patience)) {
                    Err(error @ Error::Link(LinkError::Unreachable { .. })) => error,
                    ended => return ended,
                };
                // A learner that has made progress since was there, so the wait begins anew.
                if progress() != before {
                    last_seen = Instant::now();
                }
            }
            if last_seen.elapsed() > self.patience {
                return Err(failure);
            }
            crate::pause(&self.stop, POLL_INTERVAL);
        }
        Ok(WorkerExit::Stopped)
    }

    fn is_needless(&self, activity: Activity) -> bool {
        activity == Activity::Finished
            || (activity == Activity::Evaluating && self.role == Role::Actor)
    }
}

/// A URL, or `HOST:PORT`. Anything else is a path, also if nothing is there yet.
fn is_address(text: &str) -> bool {
    let has_port = text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    text.contains("://") || has_port && !text.contains('/')
}
