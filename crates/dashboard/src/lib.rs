//! Read-only HTTP: the dashboard's page and data, `/metrics` and `/healthz`.
//!
//! Everything on the page is read from run directories, so a live run and a finished one look alike, and
//! an open page never touches the trainer.

mod descriptions;
mod diagnosis;
mod guard;
mod overview;
mod routes;
mod summary;

use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use metrics_exporter_prometheus::{BuildError, PrometheusBuilder, PrometheusHandle};
use outply_store::Run;
use tokio::runtime::Runtime;

pub use self::summary::RunSummary;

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
}

/// Serves until it is dropped.
pub struct Server(Option<Runtime>);

impl Site {
    /// Starts serving, on a thread of its own.
    pub fn serve(self, listener: TcpListener) -> std::io::Result<Server> {
        let mut routes = if self.runs.is_empty() { Router::new() } else { routes::of(self.runs) };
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
            .max_blocking_threads(2)
            .enable_all()
            .build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        runtime.spawn(async { axum::serve(listener, routes).await });
        Ok(Server(Some(runtime)))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
