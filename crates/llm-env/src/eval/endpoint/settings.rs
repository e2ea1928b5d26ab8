//! How to reach a model, and the secrets that this takes.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

use crate::EnvError;
use crate::eval::Sampling;

/// The price of a million tokens.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    /// Of the prompt.
    pub input: f64,
    /// Of the prompt, where the provider had them in its cache.
    pub cached_input: f64,
    /// Of the reply.
    pub output: f64,
}

/// How to reach a model.
#[derive(Default)]
pub struct EndpointSettings {
    /// What comes before `/chat/completions`.
    pub base_url: String,
    /// The model's name there.
    pub model: String,
    /// Sent as a bearer token, and never written anywhere.
    pub key: Option<String>,
    /// More headers, as `Name: value`.
    pub headers: Vec<String>,
    /// What each request asks for.
    pub sampling: Sampling,
    /// For one attempt.
    pub timeout: Duration,
    /// Attempts after the first.
    pub retries: usize,
    /// Without them, the cost is what the endpoint says it is.
    pub prices: Option<Prices>,
    /// A reply of unknown cost is an error, since a cap depends on it.
    pub needs_cost: bool,
}

impl EndpointSettings {
    pub(super) fn header_map(&self) -> Result<HeaderMap, EnvError> {
        let mut headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if let Some(key) = &self.key {
            let bad = |_| {
                EnvError::Invalid("the API key has a character that a header cannot hold".into())
            };
            headers.insert(AUTHORIZATION, format!("Bearer {key}").parse().map_err(bad)?);
        }
        for (number, header) in (1..).zip(&self.headers) {
            let parsed = header.split_once(':').and_then(|(name, value)| {
                Some((name.trim().parse::<HeaderName>().ok()?, value.trim().parse().ok()?))
            });
            // The text may hold a secret, so the message does not repeat it.
            let (name, value) = parsed.ok_or(EnvError::Invalid(format!(
                "write --header number {number} as \"Name: value\""
            )))?;
            headers.insert(name, value);
        }
        Ok(headers)
    }

    /// A server's own words, short and without the secrets that it may have echoed.
    pub(super) fn quote(&self, body: &[u8]) -> String {
        let values =
            self.headers.iter().filter_map(|header| Some(header.split_once(':')?.1.trim()));
        let secrets = values.filter(|value| value.len() >= 8).chain(self.key.as_deref());
        let text = secrets.fold(String::from_utf8_lossy(body).into_owned(), |text, secret| {
            text.replace(secret, "***")
        });
        text.chars().take(300).map(|each| if each.is_control() { ' ' } else { each }).collect()
    }
}
