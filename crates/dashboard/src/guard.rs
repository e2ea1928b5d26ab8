//! The token check, and the headers that every answer carries.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, CONTENT_SECURITY_POLICY, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use subtle::ConstantTimeEq;

/// The page may load only what this server serves, so no name or FEN could ever run as a script.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'";

pub async fn guard(
    State(token): State<Arc<Option<Vec<u8>>>>,
    request: Request,
    next: Next,
) -> Response {
    if let Some(token) = &*token
        && !offered(&request).is_some_and(|offered| offered.ct_eq(token).into())
    {
        let why = "This needs the run's token: as a bearer token, or in a browser as the password of any user name.\n";
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Basic realm=\"outply\"")], why)
            .into_response();
    }
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
    ];
    (headers, next.run(request).await).into_response()
}

fn offered(request: &Request) -> Option<Vec<u8>> {
    let (scheme, secret) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(secret.into()),
        "basic" => {
            let pair = base64::engine::general_purpose::STANDARD.decode(secret).ok()?;
            Some(pair.splitn(2, |&byte| byte == b':').nth(1)?.into())
        }
        _ => None,
    }
}
