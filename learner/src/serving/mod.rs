//! The gRPC server, and each worker's connection. It all runs on tokio's threads.

mod checkpoints;
mod evaluation;
mod inference;
mod training;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Sender;
use outply_model::Layout;
use outply_proto::wire::checkpoints_server::CheckpointsServer;
use outply_proto::wire::evaluation_server::EvaluationServer;
use outply_proto::wire::inference_server::InferenceServer;
use outply_proto::wire::training_server::TrainingServer;
use outply_proto::{MAX_MESSAGE, PING_EVERY, PING_TIMEOUT, PROTOCOL, Token, wire};
use outply_run::Error;
use outply_run::config::Inference;
use outply_run::store::Run;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tonic::service::InterceptorLayer;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tonic::{Code, Request, Status};

use crate::Config;
use crate::shared::actor_setup::ActorSetup;
use crate::shared::dispatcher::Dispatcher;
use crate::shared::evaluation::Evaluations;
use crate::shared::rewards::Rewards;
use crate::shared::sync::Failure;
use crate::shared::workers::WorkerRegistry;
use crate::training::inference::InferenceRequest;

/// Checking groups takes little; more threads than this would only take cores from the trainer.
const MAX_THREADS: usize = 8;
/// How long a new stream, or a TLS handshake, may stay silent.
const HELLO_TIMEOUT: Duration = Duration::from_secs(30);

/// Where and to whom the learner listens.
pub struct Listener {
    /// Already bound, so that its address can be announced.
    pub socket: TcpListener,
    /// What every request must carry.
    pub token: Option<Token>,
    /// What it serves TLS with, if it does.
    pub tls: Option<outply_proto::Identity>,
}

/// The parts of the learner that its connections use.
#[derive(Clone)]
pub struct Backend {
    pub config: Arc<Config>,
    pub dispatcher: Arc<Dispatcher>,
    pub actor_setup: Arc<ActorSetup>,
    pub inference: Sender<InferenceRequest>,
    pub has_gpu: bool,
    pub rewards: Rewards,
    /// Keeps what the actors have scored, if the run does.
    pub recorder: Option<Arc<outply_run::scores::Recorder>>,
    pub evaluations: Arc<Evaluations>,
    pub workers: WorkerRegistry,
    pub failure: Failure,
}

/// Serves until the returned runtime is shut down.
pub fn start(listener: Listener, backend: &Backend, run: &Run) -> Result<Runtime, Error> {
    let Listener { socket, token, tls } = listener;
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .enable_all()
        .build()
        .map_err(cannot)?;
    let _inside = runtime.enter();
    socket.set_nonblocking(true).map_err(cannot)?;
    let incoming = TcpIncoming::from(tokio::net::TcpListener::from_std(socket).map_err(cannot)?)
        .with_nodelay(Some(true));

    let mut server = Server::builder()
        .http2_keepalive_interval(Some(PING_EVERY))
        .http2_keepalive_timeout(Some(PING_TIMEOUT));
    if let Some(own) = tls {
        let tls = ServerTlsConfig::new().identity(Identity::from_pem(own.chain, own.key));
        server = server.tls_config(tls.timeout(HELLO_TIMEOUT)).map_err(cannot)?;
    }
    let (health, health_service) = tonic_health::server::health_reporter();
    runtime.block_on(async {
        health.set_serving::<TrainingServer<training::Service>>().await;
        health.set_serving::<EvaluationServer<evaluation::Service>>().await;
        health.set_serving::<InferenceServer<inference::Service>>().await;
        health.set_serving::<CheckpointsServer<checkpoints::Service>>().await;
    });
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(wire::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let evaluation = evaluation::Service(backend.clone());
    let inference = inference::Service::new(backend.inference.clone());
    let router = server
        .layer(InterceptorLayer::new(move |request| admit(token.as_ref(), request)))
        .add_service(
            TrainingServer::new(training::Service(backend.clone()))
                .max_decoding_message_size(MAX_MESSAGE),
        )
        .add_service(EvaluationServer::new(evaluation).max_decoding_message_size(MAX_MESSAGE))
        .add_service(InferenceServer::new(inference).max_decoding_message_size(MAX_MESSAGE))
        .add_service(CheckpointsServer::new(checkpoints::Service(run.clone())))
        .add_service(health_service)
        .add_service(reflection().build_v1().map_err(cannot)?)
        .add_service(reflection().build_v1alpha().map_err(cannot)?);
    let failure = backend.failure.clone();
    runtime.spawn(async move {
        if let Err(error) = router.serve_with_incoming(incoming).await {
            failure.raise(cannot(error));
        }
    });
    Ok(runtime)
}

fn cannot(cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!("cannot serve gRPC: {cause}"))
}

fn admit(token: Option<&Token>, request: Request<()>) -> Result<Request<()>, Status> {
    if token.is_none_or(|token| token.admits(&request)) {
        return Ok(request);
    }
    let why = "the token is missing or wrong; give the learner's in OUTPLY_TOKEN or --token-file";
    Err(refuse("token", Status::unauthenticated(why)))
}

/// Counts a stream or a request that is turned away.
fn refuse(reason: &'static str, status: Status) -> Status {
    metrics::counter!("outply_refusals_total", "reason" => reason).increment(1);
    status
}

/// Checks a stream's first message.
async fn greet(
    first: impl Future<Output = Result<Option<wire::Hello>, Status>>,
) -> Result<wire::Hello, Status> {
    let hello = tokio::time::timeout(HELLO_TIMEOUT, first).await.unwrap_or(Ok(None))?;
    let hello = hello
        .ok_or_else(|| refuse("message", Status::invalid_argument("a stream begins with Hello")))?;
    if hello.protocol != PROTOCOL {
        let why = format!(
            "this worker speaks protocol {} and the learner speaks protocol {PROTOCOL}; upgrade the \
             older, so that both run the same release of outply",
            hello.protocol
        );
        return Err(refuse("protocol", Status::failed_precondition(why)));
    }
    Ok(hello)
}

/// Whether a worker that needs these networks is served. One that would have to run them and cannot is refused.
fn is_served(choice: Inference, hello: &wire::Hello, networks: &[Layout]) -> Result<bool, Status> {
    let is_served = choice.serves(networks, hello.has_libtorch);
    match networks.iter().find(|it| !(is_served || hello.has_libtorch || it.has_kernels())) {
        None => Ok(is_served),
        Some(Layout { design, .. }) => {
            let why = format!(
                "this run's workers must run its network themselves, and the design `{design}` needs \
                 libtorch, which outply-worker lacks; give the same arguments to the `outply` binary"
            );
            Err(refuse("design", Status::failed_precondition(why)))
        }
    }
}

/// The next message of a worker. The end of its stream is an error.
async fn receive<T>(incoming: &mut tonic::Streaming<T>) -> Result<T, Status> {
    match incoming.message().await {
        Ok(Some(message)) => Ok(message),
        Err(status) if status.code() == Code::OutOfRange => Err(refuse("size", status)),
        Ok(None) | Err(_) => Err(gone()),
    }
}

fn gone() -> Status {
    Status::unavailable("its connection closed")
}

/// The sending half of a worker's stream.
struct Outbox<T>(mpsc::Sender<Result<T, Status>>);

type Stream<T> = tokio_stream::wrappers::ReceiverStream<Result<T, Status>>;

impl<T> Outbox<T> {
    /// Answers a worker with what `converse` sends, and then with its error if it fails.
    fn open<Conversation>(converse: impl FnOnce(Self) -> Conversation) -> tonic::Response<Stream<T>>
    where
        T: Send + 'static,
        Conversation: Future<Output = Result<(), Status>> + Send + 'static,
    {
        let (sender, receiver) = mpsc::channel(2);
        let conversation = converse(Self(sender.clone()));
        tokio::spawn(async move {
            if let Err(status) = conversation.await {
                let _ = sender.send(Err(status)).await;
            }
        });
        tonic::Response::new(receiver.into())
    }

    async fn send(&self, message: T) -> Result<(), Status> {
        self.0.send(Ok(message)).await.map_err(|_| gone())
    }
}
