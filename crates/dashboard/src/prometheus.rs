//! This process's metrics, as Prometheus reads them.

use axum::http::header::CONTENT_TYPE;
use axum::routing::{MethodRouter, get};
use metrics_exporter_prometheus::{BuildError, PrometheusBuilder, PrometheusHandle};

/// The help text of each metric is read from the manual's tables, so that the two cannot differ.
const MANUAL: &str = include_str!("../../../docs/metrics.md");

/// This process's metrics.
pub struct Metrics(PrometheusHandle);

/// Starts keeping the metrics that this process records. It can be done once.
pub fn record_metrics() -> Result<Metrics, BuildError> {
    let handle = PrometheusBuilder::new().install_recorder()?;
    let rows = MANUAL
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.strip_suffix(" |")?.split_once("` | "));
    for (name, help) in rows {
        if name.ends_with("_total") {
            metrics::describe_counter!(name, help);
        } else {
            metrics::describe_gauge!(name, help);
        }
    }
    Ok(Metrics(handle))
}

pub fn route(Metrics(handle): Metrics) -> MethodRouter {
    get(async move || ([(CONTENT_TYPE, "text/plain; version=0.0.4")], handle.render()))
}
