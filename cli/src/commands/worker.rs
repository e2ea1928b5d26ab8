//! What the actor and the evaluator commands share.

use std::fmt;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use outply_dashboard::{Server, Site};
use outply_model::DeviceChoice;
use outply_proto::{LinkError, WorkerExit, Remote, Token};
use outply_store::{Activity, Role, Run, Status};
use serde::Serialize;

use crate::access::{self, ClientArgs};
use crate::interrupt::Stopping;
use crate::machine;
use crate::output::Output;

/// How long a worker that follows a run directory tries one address before it reads the next.
const LOOK_AGAIN: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct WorkerArgs {
    /// The learner's URL, or its run directory to follow it wherever it restarts
    #[arg(long, value_name = "URL")]
    learner: String,
    #[command(flatten)]
    pub client: ClientArgs,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    pub engine: Option<PathBuf>,
    /// Where the network runs: auto, cpu, cuda or cuda:N
    #[arg(long, default_value_t)]
    pub device: DeviceChoice,
    /// What the learner calls this worker [default: HOST:PID]
    #[arg(long)]
    name: Option<String>,
    /// Exit after this many seconds without a learner
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    patience: u32,
    /// Serve this worker's own /metrics and /healthz
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    #[command(flatten)]
    pub stopping: Stopping,
}

#[derive(Serialize)]
struct Parted {
    finished: bool,
}

impl fmt::Display for Parted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.finished {
            "The run has no more work for this worker."
        } else {
            "Stopped."
        })
    }
}

impl WorkerArgs {
    pub fn name(&self) -> String {
        self.name
            .clone()
            .unwrap_or_else(|| format!("{}:{}", machine::host_name(), std::process::id()))
    }

    /// Has `work` serve the learner for as long as the run needs this `role`.
    pub fn attend(
        &self,
        role: Role,
        stop: &Arc<AtomicBool>,
        mut work: impl FnMut(&Remote, Duration) -> anyhow::Result<WorkerExit>,
    ) -> anyhow::Result<WorkerExit> {
        let patience = Duration::from_secs(self.patience.into());
        let root = Path::new(&self.learner);
        if self.learner.contains("://") || !(root.is_dir() || self.learner.contains('/')) {
            return work(&self.client.remote(&self.learner, stop.clone())?, patience);
        }
        let status = || Run::open(root).ok()?.snapshot::<Status>();
        let mut lost = Instant::now();
        while !stop.load(Ordering::Relaxed) {
            match status().map(|status| status.activity) {
                Some(Activity::Finished) => return Ok(WorkerExit::Finished),
                Some(Activity::Evaluating) if role == Role::Actor => return Ok(WorkerExit::Finished),
                _ => {}
            }
            if let Ok(endpoints) = Run::open(root).and_then(|run| run.endpoints()) {
                let progress = || status().map(|status| (status.step, status.unevaluated));
                let (before, learner) =
                    (progress(), self.client.remote(&endpoints.grpc, stop.clone())?);
                match work(&learner, LOOK_AGAIN.min(patience)) {
                    Err(error)
                        if matches!(error.downcast_ref(), Some(LinkError::Unreachable { .. })) =>
                    {
                        // A learner that has made progress since was there, so the wait begins anew.
                        lost = if progress() == before { lost } else { Instant::now() };
                        if lost.elapsed() > patience {
                            return Err(error);
                        }
                    }
                    ended => return ended,
                }
            }
            anyhow::ensure!(
                lost.elapsed() <= patience,
                "no learner is running {}; start it, or raise --patience",
                self.learner
            );
            std::thread::sleep(Duration::from_millis(250));
        }
        Ok(WorkerExit::Stopped)
    }

    pub fn serve_metrics(&self) -> anyhow::Result<Option<Server>> {
        let Some(address) = &self.http else { return Ok(None) };
        let token = self.client.token.read()?;
        let listener = access::bind("--http", address, token.as_ref())?;
        tracing::info!("metrics at {}/metrics", access::url("http", &listener)?);
        serve_http(listener, token.as_ref(), Vec::new()).map(Some)
    }

    pub fn exit(&self, exit: WorkerExit, output: Output) -> anyhow::Result<()> {
        // `train` reports for its workers.
        if self.stopping.is_supervised() {
            return Ok(());
        }
        self.stopping.exit(exit == WorkerExit::Stopped)?;
        output.print(&Parted { finished: exit == WorkerExit::Finished })
    }
}

/// Serves this process's metrics, and the dashboard of any `runs`.
pub fn serve_http(
    listener: TcpListener,
    token: Option<&Token>,
    runs: Vec<Run>,
) -> anyhow::Result<Server> {
    let metrics = Some(outply_dashboard::record_metrics()?);
    Ok(Site { runs, metrics, token: token.map(|token| token.expose().into()) }.serve(listener)?)
}
