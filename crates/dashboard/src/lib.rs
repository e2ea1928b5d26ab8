//! Read-only HTTP: the dashboard's page and data, `/metrics` and `/healthz`.
//!
//! Everything on the page is read from run directories, so a live run and a finished one look alike, and
//! an open page never touches the trainer.

mod diagnosis;
mod error;
mod guard;
mod overview;
#[cfg(feature = "page")]
mod page;
mod play;
mod prometheus;
mod reference;
mod routes;
mod series;
mod settings;
mod summary;
mod verdict;

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::routing::get;
use outply_model::python::Class;
use outply_run::store::Run;
use tls_listener::TlsListener;
use tls_listener::rustls::TlsAcceptor;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub use self::prometheus::{Metrics, record_metrics};
pub use self::summary::RunSummary;

/// How long open pages get to read the runs' last state.
const FINAL_SNAPSHOT_GRACE: Duration = Duration::from_secs(2);

/// What to serve.
pub struct Site {
    /// The runs on the page. With none there is no page.
    pub runs: Vec<Run>,
    /// The `results.json` of a sweep that they belong to, which has its curves once it has ended.
    pub sweep: Option<PathBuf>,
    /// The user's classes that the board may run.
    pub classes: Vec<Class>,
    /// What `/metrics` shows.
    pub metrics: Option<Metrics>,
    /// What every route but `/healthz` demands.
    pub token: Option<Vec<u8>>,
    /// What connections are encrypted with, if they are.
    pub tls: Option<TlsAcceptor>,
}

/// Serves until it is dropped, and then sends open pages the runs' last state.
pub struct Server {
    serving: Option<(Runtime, JoinHandle<std::io::Result<()>>)>,
    closing: CancellationToken,
}

impl Site {
    /// Starts serving, on a thread of its own.
    pub fn serve(self, listener: TcpListener) -> std::io::Result<Server> {
        let closing = CancellationToken::new();
        let has_runs = !self.runs.is_empty();
        let mut routes = if has_runs {
            routes::of(self.runs, self.sweep, self.classes, closing.clone())
        } else {
            Router::new()
        };
        #[cfg(feature = "page")]
        if has_runs {
            routes = routes.merge(page::routes());
        }
        if let Some(metrics) = self.metrics {
            routes = routes.route("/metrics", prometheus::route(metrics));
        }
        let guard = axum::middleware::from_fn_with_state(Arc::new(self.token), guard::guard);
        let routes = routes.layer(guard).route("/healthz", get(async || "ok\n"));

        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .max_blocking_threads(4)
            .enable_all()
            .build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let closed = closing.clone().cancelled_owned();
        let tls = self.tls;
        let task = runtime.spawn(async move {
            let Some(tls) = tls else {
                return axum::serve(listener, routes).with_graceful_shutdown(closed).await;
            };
            axum::serve(TlsListener::new(tls, listener), routes)
                .with_graceful_shutdown(closed)
                .await
        });
        Ok(Server { serving: Some((runtime, task)), closing })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let Some((runtime, task)) = self.serving.take() else { return };
        self.closing.cancel();
        // `block_on` would panic if the caller were on a runtime of its own.
        let began = Instant::now();
        while !task.is_finished() && began.elapsed() < FINAL_SNAPSHOT_GRACE {
            std::thread::sleep(Duration::from_millis(5));
        }
        runtime.shutdown_background();
    }
}
