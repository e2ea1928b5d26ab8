//! An actor's connection: rollout requests go out, and batches come in to be checked and rewarded.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use outply_config::REQUESTS_PER_ACTOR;
use outply_proto::wire::{FromActor, ToActor, from_actor, to_actor};
use outply_proto::{Rejection, ScoredGroup, ScoredPosition, wire};
use outply_store::Role;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::{Request, Response, Status, Streaming};

use super::{Backend, Outbox, Stream, greet, receive, refuse};
use crate::dispatcher::{Delivery, acquire};
use crate::objective::warm_start::PositionExample;
use crate::sync::locked;
use crate::workers::{WorkerHandle, printable};

/// A request leaves the window once it has taken this long, and four times as long as the actor's last.
/// A stopped actor therefore holds nobody up.
const LATE: Duration = Duration::from_secs(3);

pub struct Service(pub Backend);

#[tonic::async_trait]
impl wire::training_server::Training for Service {
    type PlayStream = Stream<ToActor>;

    async fn play(
        &self,
        request: Request<Streaming<FromActor>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        let (backend, (outbox, response)) = (self.0.clone(), Outbox::new());
        tokio::spawn(async move {
            if let Err(status) = converse(&backend, request.into_inner(), &outbox).await {
                outbox.close(status).await;
            }
        });
        Ok(response)
    }
}

async fn converse(
    backend: &Backend,
    mut incoming: Streaming<FromActor>,
    outbox: &Outbox<ToActor>,
) -> Result<(), Status> {
    let hello = greet(async {
        Ok(match receive(&mut incoming).await?.message {
            Some(from_actor::Message::Hello(hello)) => Some(hello),
            _ => None,
        })
    })
    .await?;
    let engine = printable(&hello.engine);
    backend.actor_setup.adopt_engine(&engine).map_err(|wanted| {
        let why = format!(
            "this actor has {engine} and the run is scored by {wanted}, whose scores differ; give the \
             actor that version with --engine"
        );
        tracing::warn!("refused actor {}: {why}", printable(&hello.name));
        refuse("engine", Status::failed_precondition(why))
    })?;

    let handle = backend.workers.join(Role::Actor, &hello.name);
    let connection = Connection { backend, outbox, handle, state: Mutex::default() };
    let Err(status) = tokio::select! {
        biased;
        () = backend.dispatcher.finished() => {
            connection.send(to_actor::Message::Finished(wire::Finished {})).await?;
            // Closing first could reset the stream before the actor has read that.
            while receive(&mut incoming).await.is_ok() {}
            return Ok(());
        }
        ended = connection.take_batches(&mut incoming) => ended,
        ended = connection.send_requests() => ended,
        ended = connection.release_late_requests() => ended,
    };
    connection.handle.lose(status.message());
    Err(status)
}

/// A request that has not been answered.
struct OpenRequest {
    id: u64,
    version: u64,
    /// Whether it is for scored positions, and not for groups.
    is_for_positions: bool,
    count: usize,
    sent: Instant,
    /// Its place in the dispatcher's window, until it is late.
    window: Option<OwnedSemaphorePermit>,
    _slot: OwnedSemaphorePermit,
}

#[derive(Default)]
struct ConnectionState {
    open: VecDeque<OpenRequest>,
    /// The actor's games that have ended, which the next request replaces.
    games_ended: usize,
    last_took: Duration,
    has_warned: bool,
}

struct Connection<'a> {
    backend: &'a Backend,
    outbox: &'a Outbox<ToActor>,
    handle: WorkerHandle,
    state: Mutex<ConnectionState>,
}

impl Connection<'_> {
    async fn send(&self, message: to_actor::Message) -> Result<(), Status> {
        self.outbox.send(ToActor { message: Some(message) }).await
    }

    async fn send_requests(&self) -> Result<Infallible, Status> {
        let Backend { dispatcher, actor_setup, failure, .. } = self.backend;
        let welcome = actor_setup.welcome().map_err(|error| failure.raise(error))?;
        self.send(to_actor::Message::Welcome(welcome)).await?;
        for chunk in &actor_setup.reward_model {
            self.send(to_actor::Message::Weights(chunk.clone())).await?;
        }
        let slots = Arc::new(Semaphore::new(REQUESTS_PER_ACTOR));
        let mut actors_version = None;
        loop {
            let _slot = acquire(&slots).await;
            let (mut request, snapshot, window) = dispatcher.next_request().await;
            locked(&self.state).open.push_back(OpenRequest {
                id: request.id,
                version: snapshot.version,
                is_for_positions: request.surveys,
                count: request.count as usize,
                sent: Instant::now(),
                window: Some(window),
                _slot,
            });
            if actors_version.replace(snapshot.version) != Some(snapshot.version) {
                for chunk in snapshot.weights.iter() {
                    self.send(to_actor::Message::Weights(chunk.clone())).await?;
                    metrics::counter!("outply_weight_bytes_total")
                        .increment(chunk.data.len() as u64);
                }
            }
            let ended = std::mem::take(&mut locked(&self.state).games_ended);
            request.starts =
                actor_setup.start_positions(ended).map_err(|error| failure.raise(error))?;
            self.send(to_actor::Message::Order(request)).await?;
        }
    }

    async fn release_late_requests(&self) -> Result<Infallible, Status> {
        loop {
            tokio::time::sleep(LATE / 4).await;
            let mut state = locked(&self.state);
            let allowed = LATE.max(4 * state.last_took);
            for late in state.open.iter_mut().filter(|open| open.sent.elapsed() > allowed) {
                late.window = None;
            }
        }
    }

    async fn take_batches(
        &self,
        incoming: &mut Streaming<FromActor>,
    ) -> Result<Infallible, Status> {
        loop {
            match receive(incoming).await?.message {
                Some(from_actor::Message::Batch(batch)) => self.take(&batch).await,
                Some(from_actor::Message::Failure(why)) => {
                    tracing::warn!("actor {} failed: {}", self.handle.name(), printable(&why));
                    return Err(Status::aborted(printable(&why)));
                }
                _ => return Err(refuse("message", Status::invalid_argument("expected a Batch"))),
            }
        }
    }

    /// Passes a batch on to the trainer, if it answers an open request.
    async fn take(&self, batch: &wire::Batch) {
        let size = batch.groups.len() + batch.surveys.len();
        let Some(mut request) = self.close_request(batch) else {
            return self.reject(size, Rejection::Order);
        };
        let of_wanted_kind =
            if request.is_for_positions { batch.surveys.len() } else { batch.groups.len() };
        if of_wanted_kind != size || size > request.count {
            return self.reject(size, Rejection::Order);
        }
        if batch.version != request.version {
            return self.reject(size, Rejection::Version);
        }
        self.backend.dispatcher.deliver(|| self.delivery(batch, &mut request)).await;
    }

    /// Checks each group and scored position of a batch, and rewards the groups.
    fn delivery(&self, batch: &wire::Batch, request: &mut OpenRequest) -> Delivery {
        let settings = &self.backend.actor_setup.settings;
        let group = |(at, sent)| {
            let group =
                ScoredGroup::check(sent, settings).map_err(|why| self.reject(1, why)).ok()?;
            Some(((request.id, at), group))
        };
        let position = |sent| {
            let position = ScoredPosition::check(sent).map_err(|why| self.reject(1, why)).ok()?;
            Some(PositionExample::new(&position, settings.legal_mask))
        };
        let groups = batch.groups.iter().enumerate().filter_map(group).collect();
        let groups = self.backend.rewards.of_batch(groups, request.version);
        let positions: Vec<_> = batch.surveys.iter().filter_map(position).collect();

        let took = request.sent.elapsed().as_secs_f64();
        // `max` comes first because it also drops NaN.
        let plausible = |seconds: f32| f64::from(seconds.max(0.0)).min(took);
        self.handle.update(|worker| {
            worker.delivered += (groups.len() + positions.len()) as u64;
            worker.inference_seconds += plausible(batch.inference_seconds);
            worker.engine_seconds += plausible(batch.engine_seconds);
        });
        let audits = batch.model_centipawns_lost.iter().take(batch.groups.len()).copied();
        Delivery {
            groups: groups.into(),
            positions,
            model_centipawns_lost: audits.filter(|cp| (0.0..=20_000.0).contains(cp)).collect(),
            permits: request.window.take().into_iter().collect(),
        }
    }

    fn close_request(&self, batch: &wire::Batch) -> Option<OpenRequest> {
        let mut state = locked(&self.state);
        let at = state.open.iter().position(|open| open.id == batch.order)?;
        let request = state.open.remove(at)?;
        state.last_took = request.sent.elapsed();
        state.games_ended =
            (state.games_ended + batch.games_ended as usize).min(self.backend.actor_setup.games);
        Some(request)
    }

    fn reject(&self, groups: usize, why: Rejection) {
        self.handle.reject(groups as u64, why);
        if !std::mem::replace(&mut locked(&self.state).has_warned, true) {
            let name = self.handle.name();
            tracing::warn!(
                "rejected a group of actor {name}: {why}; further ones are only counted"
            );
        }
    }
}
