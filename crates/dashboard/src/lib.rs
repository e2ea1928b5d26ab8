//! Read-only HTTP: the dashboard's page and data, `/metrics` and `/healthz`.
//!
//! Everything on the page is read from run directories, so a live run and a finished one look alike, and
//! an open page never touches the trainer.

mod descriptions;
mod diagnosis;
mod failure;
mod guard;
mod overview;
#[cfg(feature = "page")]
mod page;
mod play;
mod routes;
mod series;
mod settings;
mod summary;
mod verdict;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use metrics_exporter_prometheus::{BuildError, PrometheusBuilder, PrometheusHandle};
use outply_run::store::Run;
use tls_listener::TlsListener;
use tls_listener::rustls::TlsAcceptor;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio::task::JoinHandle;

pub use self::summary::RunSummary;

/// How long open pages get to read the runs' last state.
const FINAL_SNAPSHOT_GRACE: Duration = Duration::from_secs(2);

/// This process's metrics.
pub struct Metrics(PrometheusHandle);

/// Starts keeping the metrics that this process records. It can be done once.
pub fn record_metrics() -> Result<Metrics, BuildError> {
    PrometheusBuilder::new()
        .install_recorder()
        .inspect(|_| descriptions::describe_all())
        .map(Metrics)
}

/// What to serve.
pub struct Site {
    /// The runs on the page. With none there is no page.
    pub runs: Vec<Run>,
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
    closing: watch::Sender<bool>,
}

impl Site {
    /// Starts serving, on a thread of its own.
    pub fn serve(self, listener: TcpListener) -> std::io::Result<Server> {
        let (closing, mut closed) = watch::channel(false);
        let has_runs = !self.runs.is_empty();
        let mut routes =
            if has_runs { routes::of(self.runs, closed.clone()) } else { Router::new() };
        #[cfg(feature = "page")]
        if has_runs {
            routes = routes.merge(page::routes());
        }
        if let Some(Metrics(metrics)) = self.metrics {
            let render = move || {
                std::future::ready((
                    [(CONTENT_TYPE, "text/plain; version=0.0.4")],
                    metrics.render(),
                ))
            };
            routes = routes.route("/metrics", get(render));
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
        let closed = async move { drop(closed.wait_for(|&closing| closing).await) };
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
        self.closing.send_replace(true);
        // `block_on` would panic if the caller were on a runtime of its own.
        let began = Instant::now();
        while !task.is_finished() && began.elapsed() < FINAL_SNAPSHOT_GRACE {
            std::thread::sleep(FINAL_SNAPSHOT_GRACE / 400);
        }
        runtime.shutdown_background();
    }
}
