//! The client's end: reaching a learner, and reaching it again when it comes back.

use std::cell::Cell;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Response, Status, Streaming};

use crate::link_error::{cause, innermost, is_refusal};
use crate::session::{QUEUE, until};
use crate::tls::{Trust, certificates, handshake_fault, is_untrusted};
use crate::wire::checkpoints_client::CheckpointsClient;
use crate::wire::evaluation_client::EvaluationClient;
use crate::wire::training_client::TrainingClient;
use crate::{
    Assembler, Inference, LinkError, PING_EVERY, PING_TIMEOUT, PROTOCOL, Session, SessionError,
    Token, wire,
};

/// The bytes that may be on their way to a worker. HTTP/2's usual 2 MB would make a far one wait a round trip
/// for each 2 MB of weights.
const RECEIVE_WINDOW: u32 = 32 << 20;

/// How a worker's service ended, if not in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkerExit {
    /// The run has no more work for it.
    Finished,
    /// It was told to stop.
    Stopped,
}

/// A learner somewhere. Every call blocks, and returns early once `stop` is cancelled.
pub struct Remote {
    url: String,
    endpoint: Endpoint,
    /// The same address without TLS, if the learner may have none and no token would leave this machine.
    fallback: Option<Endpoint>,
    token: Option<Token>,
    stop: CancellationToken,
    runtime: Runtime,
}

impl Remote {
    /// Checks the URL, without connecting. TLS trusts the token's authority, and `ca`, a PEM certificate, or
    /// else the system's. A token leaves this machine only over TLS, whatever the URL's scheme.
    pub fn new(
        url: &str,
        token: Option<Token>,
        ca: Option<&[u8]>,
        stop: CancellationToken,
    ) -> Result<Self, LinkError> {
        let bad = |cause: String| LinkError::Address { url: url.into(), cause };
        let full = if url.contains("://") { url.to_string() } else { format!("http://{url}") };
        let mut endpoint = endpoint_at(full.clone()).map_err(bad)?;
        let mut fallback = None;
        let uses_tls = match (endpoint.uri().scheme_str(), full.split_once("://")) {
            (Some("http"), Some((_, place)))
                if token.is_some() || ca.is_some() || !is_loopback(&endpoint) =>
            {
                let secure = endpoint_at(format!("https://{place}")).map_err(bad)?;
                let plain = std::mem::replace(&mut endpoint, secure);
                fallback = Some(plain)
                    .filter(|plain| ca.is_none() && (token.is_none() || is_loopback(plain)));
                true
            }
            (Some(scheme @ ("http" | "https")), _) => scheme == "https",
            _ => return Err(bad("the scheme is not http or https".into())),
        };
        if uses_tls {
            let given = ca.map(certificates).transpose().map_err(|why| bad(why.into()))?;
            let trust = Arc::new(Trust::new(token.as_ref(), given));
            let secured = endpoint.tls_config_with_verifier(ClientTlsConfig::new(), trust);
            endpoint = secured.map_err(|error| bad(innermost(&error)))?;
        }
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| bad(error.to_string()))?;
        Ok(Self { url: url.into(), endpoint, fallback, token, stop, runtime })
    }

    /// Opens an actor's stream. The protocol's number is filled in.
    pub fn play<Event: Send + 'static>(
        &self,
        hello: wire::Hello,
        decode: impl FnMut(wire::ToActor) -> Result<Option<Event>, Status> + Send + 'static,
    ) -> Result<Session<wire::FromActor, Event>, Status> {
        let hello = wire::from_actor::Message::Hello(wire::Hello { protocol: PROTOCOL, ..hello });
        let call = async |channel, request| TrainingClient::new(channel).play(request).await;
        self.converse(wire::FromActor { message: Some(hello) }, call, decode)
    }

    /// Opens an evaluator's stream. The protocol's number is filled in.
    pub fn evaluate(
        &self,
        hello: wire::Hello,
    ) -> Result<Session<wire::FromEvaluator, wire::to_evaluator::Message>, Status> {
        let hello =
            wire::from_evaluator::Message::Hello(wire::Hello { protocol: PROTOCOL, ..hello });
        let call = async |channel, request| EvaluationClient::new(channel).evaluate(request).await;
        let decode = |sent: wire::ToEvaluator| Ok(sent.message);
        self.converse(wire::FromEvaluator { message: Some(hello) }, call, decode)
    }

    /// Connects to the networks on the learner's device. `whole_games` is as the learner has asked.
    pub fn inference(&self, whole_games: bool) -> Result<Inference, Status> {
        let (token, runtime) = (self.token.clone(), self.runtime.handle().clone());
        self.call(async |channel| {
            Ok(Inference { channel, token, runtime, stop: self.stop.clone(), whole_games })
        })
    }

    /// The run's checkpoints, oldest first.
    pub fn list(&self) -> Result<Vec<wire::Checkpoint>, Status> {
        self.call(async |channel| {
            let request = self.signed(wire::ListRequest {});
            let mut stream = CheckpointsClient::new(channel).list(request).await?.into_inner();
            let mut all = Vec::new();
            while let Some(checkpoint) = stream.message().await? {
                all.push(checkpoint);
            }
            Ok(all)
        })
    }

    /// A checkpoint's model file. `progress` is told the bytes so far and the bytes in all.
    pub fn fetch(&self, step: u64, mut progress: impl FnMut(u64, u64)) -> Result<Vec<u8>, Status> {
        self.call(async |channel| {
            let request = self.signed(wire::FetchRequest { step });
            let mut stream = CheckpointsClient::new(channel).fetch(request).await?.into_inner();
            let mut assembler = Assembler::default();
            while let Some(chunk) = stream.message().await? {
                progress(chunk.offset + chunk.data.len() as u64, chunk.size);
                if let Some(file) = assembler.add(&chunk)? {
                    return Ok(file);
                }
            }
            Err(Status::data_loss("a model was cut short"))
        })
    }

    /// Runs `session` again and again, with back-off, until the run ends, the learner refuses, or
    /// `patience` passes without one. The session sets the cell once the learner has accepted it.
    pub fn serve<E: From<LinkError>>(
        &self,
        patience: Duration,
        mut session: impl FnMut(&Cell<bool>) -> Result<(), SessionError<E>>,
    ) -> Result<WorkerExit, E> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(100))
            .with_max_delay(Duration::from_secs(3))
            .with_jitter()
            .without_max_times();
        let (mut delays, mut alone_since, mut told) = (backoff.build(), Instant::now(), false);
        loop {
            let accepted = Cell::new(false);
            let status = match session(&accepted) {
                Ok(()) => return Ok(WorkerExit::Finished),
                Err(_) if self.stop.is_cancelled() => return Ok(WorkerExit::Stopped),
                Err(SessionError::Worker(error)) => return Err(error),
                Err(SessionError::Link(status)) => status,
            };
            if accepted.get() {
                (delays, alone_since, told) = (backoff.build(), Instant::now(), false);
            }
            let left = patience.saturating_sub(alone_since.elapsed());
            if is_refusal(&status) || left.is_zero() {
                return Err(self.explain(&status).into());
            }
            if !std::mem::replace(&mut told, true) {
                let (url, cause, seconds) = (&self.url, cause(&status), patience.as_secs());
                tracing::warn!("no learner at {url} ({cause}); trying for {seconds} s");
            }
            let delay = delays.next().unwrap_or(left).min(left);
            let _ = self.runtime.block_on(async { timeout(delay, self.stop.cancelled()).await });
        }
    }

    /// A failed call, in words for the user.
    pub fn explain(&self, status: &Status) -> LinkError {
        let (url, cause) = (self.url.clone(), cause(status));
        if is_refusal(status) || matches!(status.code(), Code::NotFound | Code::DataLoss) {
            LinkError::Refused { url, cause }
        } else {
            LinkError::Unreachable { url, cause }
        }
    }

    fn converse<Out, In: Send + 'static, Event: Send + 'static>(
        &self,
        first: Out,
        call: impl AsyncFnOnce(
            Channel,
            Request<ReceiverStream<Out>>,
        ) -> Result<Response<Streaming<In>>, Status>,
        decode: impl FnMut(In) -> Result<Option<Event>, Status> + Send + 'static,
    ) -> Result<Session<Out, Event>, Status> {
        let (outgoing, queue) = mpsc::channel(QUEUE);
        let _ = outgoing.try_send(first);
        let request = self.signed(ReceiverStream::new(queue));
        let incoming = self.call(async |channel| call(channel, request).await)?.into_inner();
        let (runtime, stop) = (self.runtime.handle().clone(), self.stop.clone());
        Ok(Session::new(runtime, outgoing, incoming, decode, stop))
    }

    fn call<T>(&self, work: impl AsyncFnOnce(Channel) -> Result<T, Status>) -> Result<T, Status> {
        let connected = async {
            let channel = timeout(PING_TIMEOUT, self.connect()).await;
            let channel = channel.map_err(|_| Status::unavailable("the connection timed out"))?;
            let failed = |error| match handshake_fault(&error) {
                Some(fault) => Status::failed_precondition(fault),
                None => Status::unavailable(innermost(&error)),
            };
            work(channel.map_err(failed)?).await
        };
        self.runtime.block_on(until(&self.stop, connected))
    }

    async fn connect(&self) -> Result<Channel, tonic::transport::Error> {
        match (self.endpoint.connect().await, &self.fallback) {
            (Err(error), Some(plain)) if !is_untrusted(&error) => plain.connect().await,
            (connected, _) => connected,
        }
    }

    fn signed<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        if let Some(token) = &self.token {
            token.sign(&mut request);
        }
        request
    }
}

fn endpoint_at(url: String) -> Result<Endpoint, String> {
    Ok(Endpoint::from_shared(url)
        .map_err(|error| innermost(&error))?
        .connect_timeout(PING_EVERY)
        .initial_stream_window_size(RECEIVE_WINDOW)
        .initial_connection_window_size(RECEIVE_WINDOW)
        .http2_keep_alive_interval(PING_EVERY)
        .keep_alive_timeout(PING_TIMEOUT)
        .keep_alive_while_idle(true))
}

fn is_loopback(endpoint: &Endpoint) -> bool {
    let host = endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
