//! The page's data. A request names a run by its number or its key, and never by a path.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use outply_model::python::Class;
use outply_run::store::{CheckpointDir, GameSamples, GroupSamples, Run, Snapshot, StoreError};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::diagnosis::Diagnosed;
use crate::error::HttpError;
use crate::overview::{Overview, absolute_path, key};
use crate::play::{Board, GameQuery, Prediction};
use crate::reference::References;
use crate::series::{Envelope, Series, Window};

struct ServedRun {
    run: Run,
    envelope: Mutex<Envelope>,
}

impl ServedRun {
    fn checkpoint(&self, step: u64) -> Result<CheckpointDir, HttpError> {
        Some(self.run.checkpoint(step)).filter(|files| files.0.exists()).ok_or(HttpError::NotFound)
    }

    fn series(&self, window: Window) -> Result<Series, StoreError> {
        self.envelope.lock().unwrap_or_else(PoisonError::into_inner).series(&self.run, window)
    }
}

struct Dashboard {
    runs: Vec<ServedRun>,
    sweep: Option<PathBuf>,
    board: Board,
    references: References,
    /// Cancelled when the server is about to close.
    closing: CancellationToken,
}

impl Dashboard {
    fn find(&self, name: &str) -> Result<&ServedRun, HttpError> {
        let found = match name.parse::<usize>() {
            Ok(number) => self.runs.get(number),
            Err(_) => self.runs.iter().find(|served| key(&served.run) == name),
        };
        found.ok_or(HttpError::NotFound)
    }

    /// The page's charts have their own route, so it is spared the history.
    fn brief(&self, ServedRun { run, .. }: &ServedRun) -> Result<Diagnosed, StoreError> {
        let mut brief = Diagnosed::from(Overview::of(run)?);
        brief.overview.history.clear();
        if self.runs.len() > 1 {
            brief.overview.reference_tensors = self.references.of(run, &brief.overview.checkpoints);
        }
        Ok(brief)
    }

    fn each<T>(
        &self,
        of: impl Fn(&ServedRun) -> Result<T, StoreError>,
    ) -> Result<Json<Vec<T>>, HttpError> {
        Ok(Json(self.runs.iter().map(of).collect::<Result<_, _>>()?))
    }
}

type Shared = State<Arc<Dashboard>>;

pub fn of(
    runs: Vec<Run>,
    sweep: Option<PathBuf>,
    classes: Vec<Class>,
    closing: CancellationToken,
) -> Router {
    let runs = runs.into_iter().map(|run| ServedRun { run, envelope: Mutex::default() }).collect();
    let (board, references) = (Board::new(classes), References::default());
    Router::new()
        .route("/api/runs", get(overviews))
        .route("/api/briefs", get(briefs))
        .route("/api/sweep", get(sweep_report))
        .route("/api/final", get(final_snapshots))
        .route("/api/runs/{run}/series", get(series))
        .route("/api/runs/{run}/groups", get(snapshot::<GroupSamples>))
        .route("/api/runs/{run}/games", get(snapshot::<GameSamples>))
        .route("/api/runs/{run}/checkpoints/{step}", get(download))
        .route("/api/runs/{run}/checkpoints/{step}/moves", get(moves))
        .with_state(Arc::new(Dashboard { runs, sweep, board, references, closing }))
}

/// Reads files off the thread that answers `/healthz`.
async fn read<T: Send + 'static>(
    State(site): Shared,
    answer: impl FnOnce(&Dashboard) -> Result<T, HttpError> + Send + 'static,
) -> Result<T, HttpError> {
    tokio::task::spawn_blocking(move || answer(&site)).await?
}

async fn overviews(site: Shared) -> Result<Json<Vec<Diagnosed>>, HttpError> {
    read(site, |site| site.each(|served| Overview::of(&served.run).map(Diagnosed::from))).await
}

async fn briefs(site: Shared) -> Result<Json<Vec<Diagnosed>>, HttpError> {
    read(site, |site| site.each(|served| site.brief(served))).await
}

async fn sweep_report(site: Shared) -> Result<Json<Option<serde_json::Value>>, HttpError> {
    let report = |path: &PathBuf| serde_json::from_slice(&std::fs::read(path).ok()?).ok();
    read(site, move |site| Ok(Json(site.sweep.as_ref().and_then(report)))).await
}

/// All that the page shows of a run, since it will not be able to ask for more.
#[derive(Serialize)]
struct FinalSnapshot {
    #[serde(flatten)]
    brief: Diagnosed,
    #[serde(flatten)]
    series: Series,
    groups: Option<GroupSamples>,
    games: Option<GameSamples>,
}

/// Answers only when the server closes. A learner's does as the run ends, which polling would miss.
async fn final_snapshots(site: Shared) -> Result<Json<Vec<FinalSnapshot>>, HttpError> {
    site.closing.cancelled().await;
    let of = |site: &Dashboard, served: &ServedRun| {
        Ok(FinalSnapshot {
            brief: site.brief(served)?,
            series: served.series(Window::default())?,
            groups: served.run.snapshot(),
            games: served.run.snapshot(),
        })
    };
    read(site, move |site| site.each(|served| of(site, served))).await
}

async fn series(
    site: Shared,
    Path(run): Path<String>,
    Query(window): Query<Window>,
) -> Result<Json<Series>, HttpError> {
    read(site, move |site| Ok(Json(site.find(&run)?.series(window)?))).await
}

async fn snapshot<T: Snapshot + Send + 'static>(
    site: Shared,
    Path(run): Path<String>,
) -> Result<Json<Option<T>>, HttpError> {
    read(site, move |site| Ok(Json(site.find(&run)?.run.snapshot()))).await
}

async fn download(
    site: Shared,
    Path((run, step)): Path<(String, u64)>,
) -> Result<impl IntoResponse, HttpError> {
    read(site, move |site| {
        let served = site.find(&run)?;
        let (files, path) = (served.checkpoint(step)?, absolute_path(&served.run));
        let is_unsafe = |each: char| !each.is_alphanumeric() && !".=,+-".contains(each);
        let name = path.rsplit('/').next().unwrap_or_default().replace(is_unsafe, "_");
        // A header is ASCII. Clients that know RFC 6266 take the second name.
        let name = format!("{name}-{step}.safetensors");
        let (plain, whole) = (
            name.replace(|each: char| !each.is_ascii(), "_"),
            utf8_percent_encode(&name, NON_ALPHANUMERIC),
        );
        let disposition = format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{whole}");
        Ok(([(CONTENT_DISPOSITION, disposition)], files.model(&files.manifest()?)?))
    })
    .await
}

async fn moves(
    site: Shared,
    Path((run, step)): Path<(String, u64)>,
    Query(query): Query<GameQuery>,
) -> Result<Json<Prediction>, HttpError> {
    let files = read(site.clone(), move |site| site.find(&run)?.checkpoint(step)).await?;
    site.board.ask(files, query).await.map(Json)
}
