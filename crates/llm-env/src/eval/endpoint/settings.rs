//! The flags that name a language model, and the secrets that it takes to reach it.

use std::net::IpAddr;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

use crate::EnvError;
use crate::agent::{Sampling, amount};

const DEFAULT_KEY_VARIABLE: &str = "OPENAI_API_KEY";

/// How to reach a model, and what is asked of it. `player` is the flag of `env eval` that plays a baseline instead.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct EndpointSettings {
    /// An OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL", required_unless_present = "player")]
    pub(super) base_url: Option<String>,
    /// The model's name there
    #[arg(long, value_name = "NAME", required_unless_present = "player")]
    pub model: Option<String>,
    /// The environment variable that holds the key [default: OPENAI_API_KEY, but only over HTTPS or on this machine]
    #[arg(long, value_name = "VARIABLE")]
    api_key_env: Option<String>,
    /// One more header, as "Name: value"; may be repeated
    #[arg(long, value_name = "HEADER")]
    header: Vec<String>,
    #[command(flatten)]
    pub(crate) sampling: Sampling,
    /// How long one attempt may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) timeout: u32,
    /// Further attempts after a 429, a 5xx, a time-out or a lost connection; the default spans 90 s or more
    #[arg(long, value_name = "N", default_value_t = 9)]
    pub(super) retries: u16,
    /// The price of a million prompt tokens [default: the cost that the endpoint reports]
    #[arg(long, value_name = "PRICE", requires = "output_price", value_parser = amount)]
    pub(super) input_price: Option<f64>,
    /// The same for tokens from the provider's cache [default: --input-price]
    #[arg(long, value_name = "PRICE", requires = "input_price", value_parser = amount)]
    pub(super) cached_input_price: Option<f64>,
    /// The price of a million completion tokens
    #[arg(long, value_name = "PRICE", requires = "input_price", value_parser = amount)]
    pub(super) output_price: Option<f64>,
    /// Send no more requests once this much is spent, earlier runs in --out included
    #[arg(long, value_name = "COST", value_parser = amount)]
    pub max_cost: Option<f64>,
}

impl EndpointSettings {
    /// Sent as a bearer token, and never written anywhere.
    fn key(&self) -> Option<String> {
        let default = self.is_private().then_some(DEFAULT_KEY_VARIABLE);
        let key = std::env::var(self.api_key_env.as_deref().or(default)?).ok()?;
        Some(key.trim().to_string()).filter(|key| !key.is_empty())
    }

    /// Whether nobody on the way can read a request.
    fn is_private(&self) -> bool {
        let Some(Ok(url)) = self.base_url.as_deref().map(reqwest::Url::parse) else { return false };
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        url.scheme() == "https" || host == "localhost" || is_loopback
    }

    pub(super) fn check(&self) -> Result<(), EnvError> {
        if self.api_key_env.is_some() && self.key().is_none() {
            // The user may have given the key itself by mistake, so it is not repeated.
            let why = "--api-key-env names no variable that is set; export the key, and give the variable's name";
            return Err(EnvError::Invalid(why.into()));
        }
        let reserved = ["model", "messages", "stream"];
        match reserved.into_iter().find(|&name| self.sampling.extra.contains_key(name)) {
            Some(name) => Err(EnvError::Invalid(format!("--extra-body may not set `{name}`"))),
            None => Ok(()),
        }
    }

    pub(super) fn header_map(&self) -> Result<HeaderMap, EnvError> {
        let mut headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if let Some(key) = self.key() {
            let bad = |_| {
                EnvError::Invalid("the API key has a character that a header cannot hold".into())
            };
            headers.insert(AUTHORIZATION, format!("Bearer {key}").parse().map_err(bad)?);
        }
        for (number, header) in (1..).zip(&self.header) {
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
        let values = self.header.iter().filter_map(|header| Some(header.split_once(':')?.1.trim()));
        let key = self.key();
        let secrets = values.filter(|value| value.len() >= 8).chain(key.as_deref());
        let text = secrets.fold(String::from_utf8_lossy(body).into_owned(), |text, secret| {
            text.replace(secret, "***")
        });
        text.chars().take(300).map(|each| if each.is_control() { ' ' } else { each }).collect()
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches, arg};

    use super::*;

    #[test]
    fn only_https_and_loopback_are_fit_for_the_default_key() {
        let is_private = |url: &str| {
            let command =
                EndpointSettings::augment_args(Command::new("eval").arg(arg!(--player <P>)));
            let matches = command.get_matches_from(["eval", "--model=m", "--base-url", url]);
            EndpointSettings::from_arg_matches(&matches).unwrap().is_private()
        };
        assert!(
            ["https://example.org", "http://127.0.0.1:1", "http://[::1]", "HTTP://Localhost"]
                .into_iter()
                .all(is_private)
        );
        assert!(
            !["http://gpu-1:8000", "http://10.0.0.1", "http://localhost.example.org"]
                .into_iter()
                .any(is_private)
        );
    }
}
