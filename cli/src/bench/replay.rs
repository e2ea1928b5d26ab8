//! Stand-ins for actors: connections that answer the learner's requests with recorded groups.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use outply_learner::Listener;
use outply_proto::wire::training_client::TrainingClient;
use outply_proto::wire::{FromActor, from_actor, to_actor};
use outply_proto::{PROTOCOL, wire};
use outply_run::Error;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_stream::wrappers::ReceiverStream;

type Task = JoinHandle<Result<(), Failure>>;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The machine that a connection pretends to be.
#[derive(Clone, Copy)]
pub struct Machine {
    pub groups_per_second: f64,
    /// The round trip of a request and its answer. Weights are not delayed.
    pub delay: Duration,
}

#[derive(Default)]
struct Counts {
    groups: AtomicU64,
    weight_bytes: AtomicU64,
}

/// Connections to one learner, which last until this is dropped.
pub struct Replayers {
    runtime: Runtime,
    connections: Vec<(Task, Arc<Counts>)>,
}

impl Replayers {
    /// Also returns where the learner is to listen.
    pub fn start(
        groups: Arc<[wire::Group]>,
        machines: &[Machine],
    ) -> Result<(Self, Listener), Error> {
        let (socket, runtime) = (TcpListener::bind("127.0.0.1:0")?, Runtime::new()?);
        let url = format!("http://{}", socket.local_addr()?);
        let connect = |&machine| {
            let counts = Arc::<Counts>::default();
            (runtime.spawn(replay(url.clone(), groups.clone(), machine, counts.clone())), counts)
        };
        let connections = machines.iter().map(connect).collect();
        Ok((Self { runtime, connections }, Listener { socket, token: None, tls: None }))
    }

    /// The groups that each has sent.
    pub fn sent(&self) -> impl Iterator<Item = u64> {
        self.connections.iter().map(|(_, counts)| counts.groups.load(Ordering::Relaxed))
    }

    /// The bytes of weights that all have received.
    pub fn weight_bytes(&self) -> u64 {
        self.connections.iter().map(|(_, counts)| counts.weight_bytes.load(Ordering::Relaxed)).sum()
    }

    pub fn any_has_ended(&self) -> bool {
        self.connections.iter().any(|(task, _)| task.is_finished())
    }

    /// Why a measurement was cut short.
    pub fn failure(self) -> Error {
        let ended = self.connections.into_iter().find(|(task, _)| task.is_finished());
        let Some((task, _)) = ended else { return super::interrupted() };
        let result = self.runtime.block_on(task).expect("a connection does not panic");
        let cause = result.err().unwrap_or_else(|| "it closed".into());
        Error::Failed(format!("a replaying connection failed, so nothing was measured: {cause}"))
    }
}

async fn replay(
    url: String,
    groups: Arc<[wire::Group]>,
    Machine { groups_per_second, delay }: Machine,
    counts: Arc<Counts>,
) -> Result<(), Failure> {
    let (outgoing, queue) = mpsc::channel(8);
    let send = async |message| outgoing.send(FromActor { message: Some(message) }).await;
    let (name, engine) = ("replay".into(), "replay".into());
    let hello =
        wire::Hello { protocol: PROTOCOL, name, engine, has_libtorch: true, ..Default::default() };
    send(from_actor::Message::Hello(hello)).await?;
    let mut incoming =
        TrainingClient::connect(url).await?.play(ReceiverStream::new(queue)).await?.into_inner();

    // Each request, with the time that the machine holds it and the time that its answer is due.
    let (accept, mut accepted) = mpsc::unbounded_channel();
    let receiving = async {
        let mut busy_until = Instant::now();
        while let Some(wire::ToActor { message }) = incoming.message().await? {
            match message {
                Some(to_actor::Message::Weights(chunk)) => {
                    counts.weight_bytes.fetch_add(chunk.data.len() as u64, Ordering::Relaxed);
                }
                Some(to_actor::Message::Request(request)) => {
                    let arrival = Instant::now() + delay / 2;
                    let work =
                        Duration::from_secs_f64(f64::from(request.count) / groups_per_second);
                    busy_until = busy_until.max(arrival) + work;
                    accept.send((request, busy_until - arrival, busy_until + delay / 2))?;
                }
                _ => {}
            }
        }
        Ok(())
    };
    let answering = async {
        let mut groups = groups.iter().cycle().skip(rand::random_range(0..groups.len()));
        while let Some((request, held, due)) = accepted.recv().await {
            if due > Instant::now() {
                tokio::time::sleep_until(due).await;
            }
            send(from_actor::Message::Batch(wire::Batch {
                request: request.id,
                version: request.version,
                groups: groups.by_ref().take(request.count as usize).cloned().collect(),
                held_seconds: held.as_secs_f32(),
                ..Default::default()
            }))
            .await?;
            counts.groups.fetch_add(request.count.into(), Ordering::Relaxed);
        }
        Ok(())
    };
    tokio::select! { ended = receiving => ended, ended = answering => ended }
}
