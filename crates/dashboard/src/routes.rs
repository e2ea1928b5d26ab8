//! The page's files and its data. A request names a run and a step by number, never a path.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use outply_store::{GameSamples, GroupSamples, Run, Snapshot, StoreError};

use crate::diagnosis::Diagnosed;
use crate::overview::Overview;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 9] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("/board.js", SCRIPT, include_str!("../page/board.js")),
    ("/chart.js", SCRIPT, include_str!("../page/chart.js")),
    ("/charts.js", SCRIPT, include_str!("../page/charts.js")),
    ("/dom.js", SCRIPT, include_str!("../page/dom.js")),
    ("/inspect.js", SCRIPT, include_str!("../page/inspect.js")),
    ("/main.js", SCRIPT, include_str!("../page/main.js")),
    ("/summary.js", SCRIPT, include_str!("../page/summary.js")),
];

type Runs = State<Arc<[Run]>>;

pub fn of(runs: Vec<Run>) -> Router {
    let data = Router::new()
        .route("/api/runs", get(overviews))
        .route("/api/runs/{run}/groups", get(snapshot::<GroupSamples>))
        .route("/api/runs/{run}/games", get(snapshot::<GameSamples>))
        .route("/api/runs/{run}/checkpoints/{step}", get(download))
        .with_state(runs.into());
    FILES.into_iter().fold(data, |routes, (path, kind, text)| {
        routes.route(path, get(async move || ([(CONTENT_TYPE, kind)], text)))
    })
}

/// Reads files off the thread that answers `/healthz`.
async fn read(
    answer: impl FnOnce() -> Option<Result<Response, StoreError>> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(answer).await {
        Ok(Some(Ok(response))) => response,
        Ok(Some(Err(error))) => {
            (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response()
        }
        Ok(None) => {
            (StatusCode::NOT_FOUND, "There is no such run or checkpoint.\n").into_response()
        }
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

async fn overviews(State(runs): Runs) -> Response {
    read(move || {
        Some(
            runs.iter()
                .map(|run| Overview::of(run).map(Diagnosed::from))
                .collect::<Result<Vec<_>, _>>()
                .map(|all| Json(all).into_response()),
        )
    })
    .await
}

async fn snapshot<T: Snapshot>(State(runs): Runs, Path(run): Path<usize>) -> Response {
    read(move || Some(Ok(Json(runs.get(run)?.snapshot::<T>()).into_response()))).await
}

async fn download(State(runs): Runs, Path((run, step)): Path<(usize, u64)>) -> Response {
    read(move || {
        let files = Some(runs.get(run)?.checkpoint(step)).filter(|files| files.0.exists())?;
        let headers =
            [(CONTENT_DISPOSITION, format!("attachment; filename=\"outply-{step}.safetensors\""))];
        Some(
            files
                .manifest()
                .and_then(|manifest| files.model(&manifest))
                .map(|model| (headers, model).into_response()),
        )
    })
    .await
}
