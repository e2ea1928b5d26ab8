//! A language model behind an OpenAI-compatible chat endpoint.

mod chat;
mod settings;
mod truncation;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use backon::{ExponentialBuilder, Retryable};
use outply_chess::Game;
use reqwest::header::HeaderMap;
use reqwest::{Client, StatusCode, Url};
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use self::chat::NEW_LIMIT;
pub use self::settings::EndpointSettings;
use crate::{Agent, Answer, Bill, EnvError, MAX_REPLY, Message, Sampling};

const MAX_BODY: usize = 16 * MAX_REPLY;
/// A server that asks for a longer wait than this is taken to be down.
const MAX_WAIT: Duration = Duration::from_secs(600);

/// How many replies of reasoning alone, before any that has content, show that the server is at fault.
const MAX_ALL_REASONING: usize = 3;

/// A client that any number of threads can share.
pub struct Endpoint {
    settings: EndpointSettings,
    url: Url,
    client: Client,
    runtime: Runtime,
    /// OpenAI's reasoning models refuse `max_tokens`, and many other servers ignore its successor.
    wants_new_limit: AtomicBool,
    /// Some chat templates, such as Gemma 2's, refuse a system message.
    takes_no_system_message: AtomicBool,
    has_given_content: AtomicBool,
    counts: Mutex<truncation::Counts>,
    stop: CancellationToken,
}

enum Fault {
    /// Worth another attempt, after as long as the server asked for if it did.
    Transient(String, Option<Duration>),
    /// This conversation will never be answered.
    Refused(String),
    /// No conversation will, and what to do about it.
    Setup(String),
    /// The spending cap is reached.
    Capped,
}

/// `retry-after-ms` is OpenAI's own, and comes first in its clients.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let wait = |name: &str, per_second: f64| {
        Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let until = || {
        httpdate::parse_http_date(text("retry-after")?).ok()?.duration_since(SystemTime::now()).ok()
    };
    wait("retry-after-ms", 1000.0).or_else(|| wait("retry-after", 1.0)).or_else(until)
}

impl Endpoint {
    /// Checks the settings. Cancelling `stop` abandons the requests under way.
    pub fn new(settings: EndpointSettings, stop: CancellationToken) -> Result<Self, EnvError> {
        settings.check()?;
        let url = Url::parse(settings.base_url.as_deref().unwrap_or_default())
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
            .default_headers(settings.header_map()?)
            .timeout(Duration::from_secs(settings.timeout.into()))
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
            wants_new_limit: settings.sampling.extra.contains_key(NEW_LIMIT).into(),
            takes_no_system_message: false.into(),
            has_given_content: false.into(),
            counts: Mutex::default(),
            settings,
            url,
            stop,
        })
    }

    /// The model's name, and what each request asks for.
    pub fn model(&self) -> (&str, &Sampling) {
        (self.settings.model.as_deref().unwrap_or_default(), &self.settings.sampling)
    }

    /// A server that parts reasoning from the answer wrongly leaves `content` empty every time, which must not
    /// be graded as the model's failure. So until one reply has had content, such a reply is asked for again.
    async fn attempt(&self, messages: &[Message], bill: &Bill<'_>) -> Result<Answer, Fault> {
        for _ in 0..MAX_ALL_REASONING {
            if (bill.is_capped)() {
                return Err(Fault::Capped);
            }
            let without_system = self.takes_no_system_message.load(Ordering::Relaxed);
            let (answer, is_all_reasoning) = self.send(messages, without_system, bill).await?;
            let tokens = answer.usage.prompt_tokens;
            if self.counts.lock().expect("counting does not panic").show_a_cut(messages, tokens) {
                chat::waste(bill, answer.usage)?;
                return Err(Fault::Refused(format!(
                    "it counts only {tokens} tokens in the prompt, so it has cut the conversation; give the model \
                     a longer context, with OLLAMA_CONTEXT_LENGTH if the server is Ollama"
                )));
            }
            let has_content = !answer.text.trim().is_empty();
            if self.has_given_content.fetch_or(has_content, Ordering::Relaxed) || !is_all_reasoning
            {
                return Ok(answer);
            }
            chat::waste(bill, answer.usage)?;
        }
        Err(Fault::Setup(
            "every reply's `content` is empty, and its text is in `reasoning`; the server's reasoning parser \
             does not suit this model, so turn that off or choose the model's own"
                .into(),
        ))
    }

    async fn send(
        &self,
        messages: &[Message],
        without_system: bool,
        bill: &Bill<'_>,
    ) -> Result<(Answer, bool), Fault> {
        let lost = |error: reqwest::Error| {
            let error = error.without_url();
            let root =
                std::iter::successors(Some(&error as &dyn std::error::Error), |each| each.source())
                    .last();
            Fault::Transient(root.map(ToString::to_string).unwrap_or_default(), None)
        };
        let new_limit = self.wants_new_limit.load(Ordering::Relaxed);
        let sent = if without_system { &Message::without_system(messages) } else { messages };
        let request = chat::request(&self.settings, sent, new_limit).to_string();
        let mut response =
            self.client.post(self.url.clone()).body(request).send().await.map_err(lost)?;
        let (status, wait, mut body) =
            (response.status(), retry_after(response.headers()), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY {
                return Err(Fault::Refused(
                    "the response is far over a reply's limit of 1 MiB".into(),
                ));
            }
        }
        let said = || format!("HTTP {status}: {}", self.settings.quote(&body));
        let lowercase = String::from_utf8_lossy(&body).to_lowercase();
        let mentions = |word| lowercase.contains(word);
        // llama.cpp reports a template's refusal as its own error.
        let may_be_template =
            matches!(status.as_u16(), 400 | 422) || (status.as_u16() == 500 && mentions("role"));
        let refuses_system =
            ["system", "roles must alternate", "developer instruction"].into_iter().any(mentions);
        match status {
            StatusCode::OK => {
                let (answer, is_all_reasoning) = chat::answer(&self.settings, &body, bill)?;
                if without_system && !self.takes_no_system_message.swap(true, Ordering::Relaxed) {
                    tracing::warn!(
                        "the model takes no system message, so its text begins the user's first"
                    );
                }
                Ok((Answer { has_no_system_message: without_system, ..answer }, is_all_reasoning))
            }
            StatusCode::BAD_REQUEST
                if !new_limit && mentions(NEW_LIMIT) && mentions("unsupported") =>
            {
                self.wants_new_limit.store(true, Ordering::Relaxed);
                Box::pin(self.send(messages, without_system, bill)).await
            }
            _ if may_be_template
                && refuses_system
                && !without_system
                && !self.takes_system_message() =>
            {
                Box::pin(self.send(messages, true, bill)).await
            }
            // Some providers call their limit for a minute a quota too, and then say when it passes.
            _ if mentions("insufficient_quota") && wait.is_none() => Err(Fault::Setup(format!(
                "{}; check the account's credit, and repeat the command to resume",
                said()
            ))),
            _ if matches!(status.as_u16(), 408 | 409 | 429 | 500..) => {
                Err(Fault::Transient(said(), wait))
            }
            _ if matches!(status.as_u16(), 400 | 413 | 422) => Err(Fault::Refused(said())),
            _ => Err(Fault::Setup(format!("{}; check --base-url, --model and the key", said()))),
        }
    }

    /// Once that is known, a refusal that speaks of a "system" is about something else.
    fn takes_system_message(&self) -> bool {
        self.has_given_content.load(Ordering::Relaxed)
            && !self.takes_no_system_message.load(Ordering::Relaxed)
    }

    async fn ask(&self, messages: &[Message], bill: &Bill<'_>) -> Result<Answer, Fault> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_delay(Duration::from_secs(30))
            .with_jitter()
            .with_max_times(self.settings.retries.into());
        let asking = (|| self.attempt(messages, bill))
            .retry(backoff)
            .when(|fault| matches!(fault, Fault::Transient(_, wait) if wait.is_none_or(|wait| wait <= MAX_WAIT)))
            .adjust(|fault, own| match fault {
                Fault::Transient(_, Some(asked)) => own.map(|own| own.max(*asked)),
                _ => own,
            })
            .notify(|fault, wait| {
                if let Fault::Transient(why, _) = fault {
                    tracing::info!("trying again in {:.1} s: {why}", wait.as_secs_f64());
                }
            });
        let answer = self.stop.run_until_cancelled(asking).await;
        answer.unwrap_or_else(|| Err(Fault::Transient("interrupted".into(), None)))
    }
}

impl Agent for &Endpoint {
    fn answer(
        &mut self,
        _: &Game,
        messages: &[Message],
        _: u64,
        bill: &Bill,
    ) -> Result<Answer, EnvError> {
        let host = self.url.host_str().unwrap_or_default();
        self.runtime.block_on(self.ask(messages, bill)).map_err(|fault| match fault {
            Fault::Transient(why, _) => EnvError::NoReply(format!("{host} gave no reply: {why}")),
            Fault::Refused(why) => EnvError::Refused(format!("{host} gave no reply: {why}")),
            Fault::Setup(why) => EnvError::Invalid(format!("{host}: {why}")),
            Fault::Capped => EnvError::NoReply("--max-cost is spent".into()),
        })
    }
}
