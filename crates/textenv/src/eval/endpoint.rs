//! A language model behind an OpenAI-compatible chat endpoint.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use backon::{ExponentialBuilder, Retryable};
use outply_game::Game;
use reqwest::header::{
    AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER,
};
use reqwest::{Client, StatusCode, Url};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{Agent, Answer, Message, Sampling, Usage};
use crate::{EnvError, MAX_REPLY};

const MAX_BODY: usize = 16 * MAX_REPLY;
/// A server that asks for a longer wait than this is taken to be down.
const MAX_WAIT: Duration = Duration::from_secs(600);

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
#[non_exhaustive]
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

/// A client that any number of threads can share.
pub struct Endpoint {
    settings: EndpointSettings,
    url: Url,
    client: Client,
    runtime: Runtime,
    /// OpenAI's reasoning models refuse `max_tokens`, and many other servers ignore its successor.
    wants_new_limit: AtomicBool,
    stop: Arc<AtomicBool>,
}

enum Fault {
    /// Worth another attempt, after as long as the server asked for if it did.
    Passing(String, Option<Duration>),
    /// This conversation will never be answered.
    Episode(String),
    /// No conversation will.
    Setup(String),
}

fn headers(settings: &EndpointSettings) -> Result<HeaderMap, EnvError> {
    let mut headers =
        HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    if let Some(key) = &settings.key {
        let bad =
            |_| EnvError::Invalid("the API key has a character that a header cannot hold".into());
        headers.insert(AUTHORIZATION, format!("Bearer {key}").parse().map_err(bad)?);
    }
    for (number, header) in (1..).zip(&settings.headers) {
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

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until = || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until)
}

impl Endpoint {
    /// Checks the settings. Raising `stop` abandons the requests under way.
    pub fn new(settings: EndpointSettings, stop: Arc<AtomicBool>) -> Result<Self, EnvError> {
        let url = Url::parse(&settings.base_url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or(EnvError::Invalid(
            "--base-url is no URL; write it as http://127.0.0.1:8080/v1".into(),
        ))?;
        let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{base}/chat/completions"));
        #[allow(deprecated, reason = "ring is the provider that gRPC already links")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would take the extra headers to a host that the user did not name.
        let mut client = Client::builder()
            .default_headers(headers(&settings)?)
            .timeout(settings.timeout)
            .redirect(reqwest::redirect::Policy::none());
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        let cannot = |error: &dyn std::fmt::Display| {
            EnvError::NoReply(format!("cannot make an HTTP client: {error}"))
        };
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        Ok(Self {
            client: client.build().map_err(|error| cannot(&error))?,
            runtime: runtime.map_err(|error| cannot(&error))?,
            settings,
            url,
            wants_new_limit: false.into(),
            stop,
        })
    }

    fn request(&self, messages: &[Message], new_limit: bool) -> Value {
        let Sampling { max_tokens, temperature, extra } = &self.settings.sampling;
        let mut body = json!({ "model": self.settings.model, "messages": messages });
        let limit = if new_limit { "max_completion_tokens" } else { "max_tokens" };
        let own = [(limit, json!(max_tokens)), ("temperature", json!(temperature))];
        for (name, value) in own
            .iter()
            .map(|(name, value)| (*name, value))
            .chain(extra.iter().map(|(name, value)| (&**name, value)))
        {
            if !value.is_null() {
                body[name] = value.clone();
            }
        }
        body
    }

    /// A server's own words, short and without the secrets that it may have echoed.
    fn quote(&self, body: &[u8]) -> String {
        let values = self
            .settings
            .headers
            .iter()
            .filter_map(|header| Some(header.split_once(':')?.1.trim()));
        let secrets = values.filter(|value| value.len() >= 8).chain(self.settings.key.as_deref());
        let text = secrets.fold(String::from_utf8_lossy(body).into_owned(), |text, secret| {
            text.replace(secret, "***")
        });
        text.chars().take(300).map(|each| if each.is_control() { ' ' } else { each }).collect()
    }

    async fn attempt(&self, messages: &[Message]) -> Result<Answer, Fault> {
        let lost = |error: reqwest::Error| {
            let error = error.without_url();
            let root =
                std::iter::successors(Some(&error as &dyn std::error::Error), |each| each.source())
                    .last();
            Fault::Passing(root.map(ToString::to_string).unwrap_or_default(), None)
        };
        let new_limit = self.wants_new_limit.load(Ordering::Relaxed);
        let request =
            self.client.post(self.url.clone()).body(self.request(messages, new_limit).to_string());
        let mut response = request.send().await.map_err(lost)?;
        let (status, wait, mut body) =
            (response.status(), retry_after(response.headers()), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY {
                return Err(Fault::Episode(
                    "the response is far over a reply's limit of 1 MiB".into(),
                ));
            }
        }
        let said = || format!("HTTP {status}: {}", self.quote(&body));
        let mentions = |word| String::from_utf8_lossy(&body).contains(word);
        match status {
            StatusCode::OK => self.read(&body),
            StatusCode::BAD_REQUEST
                if !new_limit && mentions("max_completion_tokens") && mentions("nsupported") =>
            {
                self.wants_new_limit.store(true, Ordering::Relaxed);
                Err(Fault::Passing(said(), Some(Duration::ZERO)))
            }
            _ if mentions("insufficient_quota") => Err(Fault::Setup(said())),
            _ if matches!(status.as_u16(), 408 | 409 | 429 | 500..) => {
                Err(Fault::Passing(said(), wait))
            }
            _ if matches!(status.as_u16(), 400 | 413 | 422) => Err(Fault::Episode(said())),
            _ => Err(Fault::Setup(said())),
        }
    }

    fn read(&self, body: &[u8]) -> Result<Answer, Fault> {
        let response: Value = serde_json::from_slice(body).unwrap_or_default();
        let choice = &response["choices"][0];
        // Gateways report a provider's failure inside a 200.
        if !choice["message"].is_object() || choice["finish_reason"] == "error" {
            return Err(Fault::Passing(
                format!("the response holds no reply: {}", self.quote(body)),
                None,
            ));
        }
        let text = match &choice["message"]["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            other => other.as_str().unwrap_or_default().into(),
        };
        let usage = self.usage(&response["usage"])?;
        Ok(Answer { text, cut_off: choice["finish_reason"] == "length", usage, is_models: true })
    }

    fn usage(&self, usage: &Value) -> Result<Usage, Fault> {
        let (prompt, completion) =
            (usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64());
        let cached_tokens =
            usage["prompt_tokens_details"]["cached_tokens"].as_u64().min(prompt).unwrap_or(0);
        let priced = self.settings.prices.zip(prompt.zip(completion)).map(
            |(prices, (prompt, completion))| {
                let input = (prompt - cached_tokens) as f64 * prices.input
                    + cached_tokens as f64 * prices.cached_input;
                (input + completion as f64 * prices.output) / 1e6
            },
        );
        let cost = priced.or(usage["cost"].as_f64().filter(|&cost| cost >= 0.0));
        if cost.is_none() && self.settings.needs_cost {
            return Err(Fault::Setup("a reply's cost is unknown, so --max-cost cannot be kept; it needs the endpoint's token counts, with --input-price and --output-price".into()));
        }
        let (prompt_tokens, completion_tokens) = (prompt.unwrap_or(0), completion.unwrap_or(0));
        Ok(Usage { prompt_tokens, cached_tokens, completion_tokens, cost: cost.unwrap_or(0.0) })
    }

    async fn ask(&self, messages: &[Message]) -> Result<Answer, Fault> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_delay(Duration::from_secs(30))
            .with_jitter()
            .with_max_times(self.settings.retries);
        let asking = (|| self.attempt(messages))
            .retry(backoff)
            .when(|fault| matches!(fault, Fault::Passing(_, wait) if wait.is_none_or(|wait| wait <= MAX_WAIT)))
            .adjust(|fault, own| match fault {
                Fault::Passing(_, Some(asked)) => own.map(|own| own.max(*asked)),
                _ => own,
            })
            .notify(|fault, wait| {
                if let Fault::Passing(why, _) = fault {
                    tracing::info!("trying again in {:.1} s: {why}", wait.as_secs_f64());
                }
            });
        let stopped = async {
            while !self.stop.load(Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        tokio::select! {
            answer = asking => answer,
            () = stopped => Err(Fault::Episode("interrupted".into())),
        }
    }
}

impl Agent for &Endpoint {
    fn answer(&mut self, _: &Game, messages: &[Message], _: u64) -> Result<Answer, EnvError> {
        let host = self.url.host_str().unwrap_or_default();
        self.runtime.block_on(self.ask(messages)).map_err(|fault| match fault {
            Fault::Passing(why, _) | Fault::Episode(why) => {
                EnvError::NoReply(format!("{host} gave no reply: {why}"))
            }
            Fault::Setup(why) => {
                EnvError::Invalid(format!("{host}: {why}; check --base-url, --model and the key"))
            }
        })
    }
}
