//! Episodes over HTTP, for trainers and adapters in other languages.

mod routes;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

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
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tls_listener::TlsListener;
use tls_listener::rustls::TlsAcceptor;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use self::routes::Server;
use crate::{EnvError, MAX_REPLY, Settings, TrainingReward};

/// Room for the longest reply with every character escaped.
const MAX_BODY: usize = 7 * MAX_REPLY;

/// How episodes are served.
pub struct Serving {
    /// The engines.
    pub engines: Pool,
    /// What a reset gets unless it asks otherwise.
    pub settings: Settings,
    /// What `/score` gives as the reward `training`.
    pub training: TrainingReward,
    /// An episode that nobody has touched for this long is forgotten.
    pub idle: Duration,
    /// The most episodes that may be open at once.
    pub max_episodes: usize,
    /// The bearer token that every route but `/healthz` demands.
    pub token: Option<Vec<u8>>,
    /// What connections are encrypted with, if they are.
    pub tls: Option<TlsAcceptor>,
}

struct HttpError(StatusCode, String);

impl From<EnvError> for HttpError {
    fn from(error: EnvError) -> Self {
        let status = if error.is_bad_input() {
            StatusCode::BAD_REQUEST
        } else {
            StatusCode::INTERNAL_SERVER_ERROR
        };
        Self(status, error.to_string())
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

/// A route whose work may wait for an engine, for as long as its client waits.
fn route<T: DeserializeOwned + Send + 'static>(
    work: fn(&Server, T, &Pool) -> Result<Value, HttpError>,
) -> MethodRouter<Arc<Server>> {
    post(
        async move |State(server): State<Arc<Server>>, body: Result<Json<Value>, JsonRejection>| {
            let Json(request) = body.map_err(|why| match why.status() {
                status @ StatusCode::PAYLOAD_TOO_LARGE => {
                    HttpError(status, "a reply's limit is 1 MiB, and a request's 7 MiB".into())
                }
                status => HttpError(status, why.body_text()),
            })?;
            let request = T::deserialize(with_whole_numbers(request))
                .map_err(|why| HttpError(StatusCode::UNPROCESSABLE_ENTITY, why.to_string()))?;
            // This future is dropped once its client has gone.
            let stop = CancellationToken::new();
            let (engines, _cancels_on_drop) =
                (server.serving.engines.until(stop.clone()), stop.drop_guard());
            let answer =
                tokio::task::spawn_blocking(move || work(&server, request, &engines)).await;
            answer
                .map_err(|why| HttpError(StatusCode::INTERNAL_SERVER_ERROR, why.to_string()))?
                .map(Json)
        },
    )
}

async fn check_token(
    State(server): State<Arc<Server>>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let header = request.headers().get(AUTHORIZATION);
    let offered = header.and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if let Some(token) = &server.serving.token
        && !bool::from(token.ct_eq(offered.unwrap_or_default()))
    {
        let why = "send the server's token as a bearer token";
        return Err(HttpError(StatusCode::UNAUTHORIZED, why.into()));
    }
    Ok(next.run(request).await)
}

/// Serves until the returned runtime is dropped.
pub fn serve(listener: TcpListener, serving: Serving) -> std::io::Result<Runtime> {
    let tls = serving.tls.clone();
    let server = Arc::new(Server::new(serving));
    let routes = Router::new()
        .route("/tasks", route(Server::tasks))
        .route("/reset", route(Server::reset))
        .route("/step", route(Server::step))
        .route("/close", route(Server::close))
        .route("/score", route(Server::score))
        .fallback(async || {
            HttpError(
                StatusCode::NOT_FOUND,
                "POST JSON to /tasks, /reset, /step, /close or /score".into(),
            )
        })
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(from_fn_with_state(server.clone(), check_token))
        .route("/healthz", get(async || "ok\n"))
        .with_state(server);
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
