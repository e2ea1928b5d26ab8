//! Why a request got no answer.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use outply_run::store::StoreError;
use tokio::task::JoinError;

pub enum HttpError {
    NotFound,
    BadRequest(String),
    Busy,
    Internal(String),
}

impl From<StoreError> for HttpError {
    fn from(error: StoreError) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<JoinError> for HttpError {
    fn from(error: JoinError) -> Self {
        Self::Internal(error.to_string())
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let (status, why) = match self {
            Self::NotFound => (StatusCode::NOT_FOUND, "There is no such run or checkpoint.".into()),
            Self::BadRequest(why) => (StatusCode::BAD_REQUEST, why),
            Self::Busy => (StatusCode::TOO_MANY_REQUESTS, "The board is busy; try again.".into()),
            Self::Internal(why) => (StatusCode::INTERNAL_SERVER_ERROR, why),
        };
        (status, why + "\n").into_response()
    }
}
