//! Episodes over HTTP, for trainers and adapters in other languages.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use outply_chess::formats::with_whole_numbers;
use outply_uci::Pool;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use subtle::ConstantTimeEq;
use tls_listener::TlsListener;
use tls_listener::rustls::TlsAcceptor;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::{End, EnvError, Episode, MAX_REPLY, Settings, Task, batch};

/// Room for the longest reply with every character escaped.
const MAX_BODY: usize = 7 * MAX_REPLY;
/// Each takes a tenth of a second of an engine.
const MAX_TASKS: usize = 10_000;

/// How episodes are served.
pub struct Serving {
    /// The engines.
    pub engines: Pool,
    /// What a reset gets unless it asks otherwise.
    pub settings: Settings,
    /// An episode that nobody has touched for this long is forgotten.
    pub idle: Duration,
    /// The most episodes that may be open at once.
    pub max_episodes: usize,
    /// The bearer token that every route but `/healthz` demands.
    pub token: Option<Vec<u8>>,
    /// What connections are encrypted with, if they are.
    pub tls: Option<TlsAcceptor>,
}

struct Desk {
    serving: Serving,
    episodes: Mutex<HashMap<String, Open>>,
}

struct Open {
    episode: Arc<Mutex<Episode>>,
    touched: Instant,
}

struct Refusal(StatusCode, String);

impl From<EnvError> for Refusal {
    fn from(error: EnvError) -> Self {
        let status = if error.is_bad_input() {
            StatusCode::BAD_REQUEST
        } else {
            StatusCode::INTERNAL_SERVER_ERROR
        };
        Self(status, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tasks {
    count: usize,
    #[serde(default)]
    seed: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reset {
    task: Option<Task>,
    /// Chooses a generated task, if none is given.
    #[serde(default)]
    seed: u64,
    #[serde(default)]
    settings: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    episode: String,
    reply: Option<String>,
    #[serde(default)]
    cut_off: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Close {
    episode: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batch {
    items: Vec<batch::Item>,
    /// Replaces the grader's depth.
    depth: Option<u32>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics while it holds a lock")
}

fn describe(id: &str, episode: &Episode) -> Value {
    let score = episode.score();
    let is_capped = score.is_some_and(|score| score.end == End::MoveLimit);
    json!({
        "episode": id,
        "observation": episode.observation(),
        "fen": episode.game().fen(),
        "legal_moves": episode.game().legal_moves().iter().copied().map(outply_chess::uci).collect::<Vec<_>>(),
        "turn": episode.turns().last(),
        "reward": score.map_or(0.0, |score| score.reward),
        "terminated": score.is_some() && !is_capped,
        "truncated": is_capped,
        "score": score,
    })
}

impl Desk {
    /// The episodes that have not expired. One that is being stepped never does.
    fn live(&self) -> MutexGuard<'_, HashMap<String, Open>> {
        let mut episodes = locked(&self.episodes);
        episodes.retain(|_, open| {
            open.touched.elapsed() < self.serving.idle || Arc::strong_count(&open.episode) > 1
        });
        episodes
    }

    fn touch(&self, id: &str) -> Result<Arc<Mutex<Episode>>, Refusal> {
        let mut episodes = self.live();
        let gone = || {
            Refusal(
                StatusCode::NOT_FOUND,
                "no such episode: it was closed, or it expired; reset again".into(),
            )
        };
        let open = episodes.get_mut(id).ok_or_else(gone)?;
        open.touched = Instant::now();
        Ok(open.episode.clone())
    }

    fn score(&self, Batch { items, depth }: Batch, engines: &Pool) -> Result<Value, Refusal> {
        let mut settings = self.serving.settings.clone();
        settings.grader_depth = depth.unwrap_or(settings.grader_depth);
        Ok(json!({ "items": batch::grade(&items, settings.checked()?.grader_depth, engines)? }))
    }

    fn generate(count: usize, seed: u64, engines: &Pool) -> Result<Vec<Task>, EnvError> {
        if count > MAX_TASKS {
            return Err(EnvError::Invalid(format!(
                "the limit is {MAX_TASKS} tasks a request; use `outply env tasks`"
            )));
        }
        Task::generate(count, seed, engines, &Default::default())
    }

    fn tasks(&self, Tasks { count, seed }: Tasks, engines: &Pool) -> Result<Value, Refusal> {
        Ok(json!({ "tasks": Self::generate(count, seed, engines)? }))
    }

    fn reset(
        &self,
        Reset { task, seed, settings: changes }: Reset,
        engines: &Pool,
    ) -> Result<Value, Refusal> {
        let mut settings = json!(self.serving.settings);
        changes.into_iter().for_each(|(key, value)| settings[key] = value);
        let settings = Settings::deserialize(settings)
            .map_err(|error| EnvError::Invalid(format!("settings: {error}")))?;
        let task = match task {
            Some(task) => task,
            // The first task of a seed is White's and the second is Black's.
            None => Self::generate(1 + (seed % 2) as usize, seed, engines)?
                .pop()
                .expect("a task was asked for"),
        };
        let episode = Episode::reset(&task, settings, engines)?;
        let id = format!("{:032x}", rand::random::<u128>());
        let mut answer = describe(&id, &episode);
        (answer["system"], answer["task"]) = (Episode::SYSTEM.into(), json!(task));
        let mut episodes = self.live();
        if episodes.len() >= self.serving.max_episodes {
            let why = format!(
                "the limit of {} open episodes is reached; close some",
                self.serving.max_episodes
            );
            return Err(Refusal(StatusCode::TOO_MANY_REQUESTS, why));
        }
        episodes
            .insert(id, Open { episode: Arc::new(Mutex::new(episode)), touched: Instant::now() });
        Ok(answer)
    }

    fn step(
        &self,
        Step { episode: id, reply, cut_off }: Step,
        engines: &Pool,
    ) -> Result<Value, Refusal> {
        let shared = self.touch(&id)?;
        let mut episode = locked(&shared);
        episode.step(&reply.unwrap_or_default(), cut_off, engines)?;
        drop(self.touch(&id));
        Ok(describe(&id, &episode))
    }

    fn close(&self, Close { episode: id }: Close, _: &Pool) -> Result<Value, Refusal> {
        let score = locked(&*self.touch(&id)?).clone().close();
        self.live().remove(&id);
        Ok(json!({ "episode": id, "reward": score.reward, "score": score }))
    }
}

/// A route whose work may wait for an engine, for as long as its client waits.
fn route<T: DeserializeOwned + Send + 'static>(
    work: fn(&Desk, T, &Pool) -> Result<Value, Refusal>,
) -> MethodRouter<Arc<Desk>> {
    post(async move |State(desk): State<Arc<Desk>>, body: Result<Json<Value>, JsonRejection>| {
        let Json(request) = body.map_err(|why| match why.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                Refusal(status, "a reply's limit is 1 MiB, and a request's 7 MiB".into())
            }
            status => Refusal(status, why.body_text()),
        })?;
        let request = T::deserialize(with_whole_numbers(request))
            .map_err(|why| Refusal(StatusCode::UNPROCESSABLE_ENTITY, why.to_string()))?;
        // This future is dropped once its client has gone.
        let stop = CancellationToken::new();
        let (engines, _cancels_on_drop) =
            (desk.serving.engines.until(stop.clone()), stop.drop_guard());
        let answer = tokio::task::spawn_blocking(move || work(&desk, request, &engines)).await;
        answer.map_err(|why| Refusal(StatusCode::INTERNAL_SERVER_ERROR, why.to_string()))?.map(Json)
    })
}

async fn admit(
    State(desk): State<Arc<Desk>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let offered = request
        .headers()
        .get(AUTHORIZATION)
        .and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if desk
        .serving
        .token
        .as_ref()
        .is_some_and(|token| !bool::from(token.ct_eq(offered.unwrap_or_default())))
    {
        return Err(Refusal(
            StatusCode::UNAUTHORIZED,
            "send the server's token as a bearer token".into(),
        ));
    }
    Ok(next.run(request).await)
}

/// Serves until the returned runtime is dropped.
pub fn serve(listener: TcpListener, serving: Serving) -> std::io::Result<Runtime> {
    let tls = serving.tls.clone();
    let desk = Arc::new(Desk { serving, episodes: Mutex::default() });
    let routes = Router::new()
        .route("/tasks", route(Desk::tasks))
        .route("/reset", route(Desk::reset))
        .route("/step", route(Desk::step))
        .route("/close", route(Desk::close))
        .route("/score", route(Desk::score))
        .fallback(async || {
            Refusal(
                StatusCode::NOT_FOUND,
                "POST JSON to /tasks, /reset, /step, /close or /score".into(),
            )
        })
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(from_fn_with_state(desk.clone(), admit))
        .route("/healthz", get(async || "ok\n"))
        .with_state(desk);
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    runtime.spawn(async move {
        match tls {
            Some(tls) => axum::serve(TlsListener::new(tls, listener), routes).await,
            None => axum::serve(listener, routes).await,
        }
    });
    Ok(runtime)
}
