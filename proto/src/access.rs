//! The shared secret that admits a worker or a reader.

use subtle::ConstantTimeEq;
use tonic::metadata::{Ascii, MetadataValue};

/// A bearer token. It cannot be printed or serialised, so it stays out of logs and stored settings.
#[derive(Clone)]
pub struct Token(MetadataValue<Ascii>);

/// The text cannot travel in an HTTP header.
#[derive(Debug, thiserror::Error)]
#[error(
    "a token is one word of 1 to 1024 printable ASCII characters; `openssl rand -hex 32` makes one"
)]
pub struct TokenError;

const SCHEME: &str = "Bearer ";

impl Token {
    /// Takes a token, less any byte-order mark or white space that an editor left around it.
    pub fn new(text: &str) -> Result<Self, TokenError> {
        let secret = text.trim_start_matches('\u{feff}').trim();
        if !(1..=1024).contains(&secret.len()) || !secret.bytes().all(|b| b.is_ascii_graphic()) {
            return Err(TokenError);
        }
        let mut header: MetadataValue<Ascii> =
            format!("{SCHEME}{secret}").parse().map_err(|_| TokenError)?;
        header.set_sensitive(true);
        Ok(Self(header))
    }

    /// The secret itself, to hand to a scheduler's secret store.
    pub fn expose(&self) -> &[u8] {
        &self.0.as_bytes()[SCHEME.len()..]
    }

    /// Whether a request's `authorization` header carries this token. It takes constant time.
    pub fn admits<T>(&self, request: &tonic::Request<T>) -> bool {
        let offered = request.metadata().get("authorization");
        offered.is_some_and(|header| header.as_bytes().ct_eq(self.0.as_bytes()).into())
    }

    /// Adds the token to a request.
    pub fn sign<T>(&self, request: &mut tonic::Request<T>) {
        request.metadata_mut().insert("authorization", self.0.clone());
    }
}

impl std::fmt::Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Token(hidden)")
    }
}
