//! What the actor and the evaluator commands share.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use outply_dashboard::{Server, Site};
use outply_launch::Worker;
use outply_model::DeviceChoice;
use outply_model::python::Class;
use outply_proto::{Token, WorkerExit};
use outply_run::store::{Role, Run};
use serde::Serialize;

use crate::access::{Bound, ClientArgs, HttpCertificate};
use crate::interrupt::Stopping;
use crate::machine;
use crate::output::Output;

#[derive(clap::Args)]
pub struct WorkerArgs {
    /// The learner's URL, or its run directory to follow it wherever it restarts
    #[arg(long, value_name = "URL")]
    learner: String,
    #[command(flatten)]
    client: ClientArgs,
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
    certificate: HttpCertificate,
    #[command(flatten)]
    pub stopping: Stopping,
}

#[derive(Serialize)]
struct Exited {
    finished: bool,
}

impl fmt::Display for Exited {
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

    pub fn worker(&self, role: Role) -> anyhow::Result<Worker> {
        Ok(Worker {
            role,
            learner: self.learner.clone(),
            credentials: self.client.credentials(),
            patience: Duration::from_secs(self.patience.into()),
            stop: self.stopping.token()?,
        })
    }

    pub fn serve_metrics(&self) -> anyhow::Result<Option<Server>> {
        let Some(address) = &self.http else { return Ok(None) };
        let token = self.client.token.read()?;
        let bound = Bound::new("--http", address, token.as_ref(), self.certificate.read()?)?;
        tracing::info!("metrics at {}/metrics", bound.url);
        serve_http(bound, token.as_ref(), None).map(Some)
    }

    pub fn exit(&self, exit: WorkerExit, output: Output) -> anyhow::Result<()> {
        self.stopping.exit(exit == WorkerExit::Stopped)?;
        // `train` reports for its workers.
        if self.stopping.is_supervised() {
            return Ok(());
        }
        output.print(&Exited { finished: exit == WorkerExit::Finished })
    }
}

/// Serves this process's metrics, and the dashboard of any `run`, with its class if it trains one.
pub fn serve_http(
    bound: Bound,
    token: Option<&Token>,
    run: Option<(Run, Option<Class>)>,
) -> anyhow::Result<Server> {
    let (run, class) = run.unzip();
    let (runs, classes) = (Vec::from_iter(run), Vec::from_iter(class.flatten()));
    let metrics = Some(outply_dashboard::record_metrics()?);
    let (token, tls) = (token.map(|token| token.expose().into()), bound.acceptor());
    Ok(Site { runs, sweep: None, classes, metrics, token, tls }.serve(bound.socket)?)
}
