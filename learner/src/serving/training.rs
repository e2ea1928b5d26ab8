//! An actor's connection: rollout requests go out, and batches come in to be checked and rewarded.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use outply_proto::wire::{FromActor, ToActor, from_actor, to_actor};
use outply_proto::{Rejection, ScoredGroup, ScoredPosition, wire};
use outply_run::store::Role;
use tonic::{Request, Response, Status, Streaming};

use super::{Backend, Outbox, Stream, greet, is_served, receive, refuse};
use crate::objective::warm_start::PositionExample;
use crate::shared::dispatcher::{Delivery, Inbox, Membership};
use crate::shared::publisher::ActorWeights;
use crate::shared::scored_rows;
use crate::shared::sync::locked;
use crate::shared::workers::{WorkerHandle, printable};

pub struct Service(pub Backend);

#[tonic::async_trait]
impl wire::training_server::Training for Service {
    type PlayStream = Stream<ToActor>;

    async fn play(
        &self,
        request: Request<Streaming<FromActor>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        let backend = self.0.clone();
        Ok(Outbox::open(async move |outbox| {
            converse(&backend, request.into_inner(), &outbox).await
        }))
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
    let is_served = is_served(backend.config.inference(), &hello, &backend.actor_setup.networks)?;
    if backend.config.actors_need_engine() {
        check_engine(backend, &hello)?;
    }

    let (membership, inbox) = backend.dispatcher.join(hello.engines as usize);
    let connection = Connection {
        backend,
        outbox,
        is_served,
        membership,
        handle: backend.workers.join(Role::Actor, &hello.name),
        open: Mutex::new(OpenRequests { games: backend.config.play.games, ..Default::default() }),
        has_warned: AtomicBool::new(false),
    };
    let Err(status) = tokio::select! {
        biased;
        () = backend.dispatcher.finished.cancelled() => {
            connection.send(to_actor::Message::Finished(wire::Finished {})).await?;
            // Closing first could reset the stream before the actor has read that.
            while receive(&mut incoming).await.is_ok() {}
            return Ok(());
        }
        ended = connection.send_requests(inbox) => ended,
        ended = connection.take_batches(&mut incoming) => ended,
    };
    connection.handle.lose(status.message());
    Err(status)
}

/// All of a run's actors must have the same engine.
fn check_engine(backend: &Backend, hello: &wire::Hello) -> Result<(), Status> {
    let engine = printable(&hello.engine);
    let why = if engine.is_empty() {
        "this actor has no engine, and the run needs one; leave out --engines 0".into()
    } else if let Err(wanted) = backend.actor_setup.adopt_engine(&engine) {
        format!(
            "this actor has {engine} and the run is scored by {wanted}, whose scores differ; give the \
             actor that version with --engine"
        )
    } else {
        return Ok(());
    };
    tracing::warn!("refused actor {}: {why}", printable(&hello.name));
    Err(refuse("engine", Status::failed_precondition(why)))
}

/// What an actor has been asked, and has not answered.
#[derive(Default)]
struct OpenRequests {
    /// By their ids, each with the time when it was sent.
    requests: HashMap<u64, (wire::RolloutRequest, Instant)>,
    /// The games that the actor keeps going, and those of them that have ended and not been replaced.
    games: usize,
    games_ended: usize,
}

impl OpenRequests {
    /// Returns how many start positions must go with the request. Each open group needs a game of its own.
    fn open(&mut self, request: &wire::RolloutRequest) -> usize {
        self.requests.insert(request.id, (request.clone(), Instant::now()));
        let groups: usize = self.requests.values().map(|(open, _)| open.count as usize).sum();
        let more_games = groups.saturating_sub(self.games);
        self.games += more_games;
        more_games + std::mem::take(&mut self.games_ended)
    }

    /// Takes the request that a batch answers.
    fn close(&mut self, batch: &wire::Batch) -> Option<(wire::RolloutRequest, Instant)> {
        let request = self.requests.remove(&batch.request)?;
        self.games_ended = (self.games_ended + batch.games_ended as usize).min(self.games);
        Some(request)
    }
}

struct Connection<'a> {
    backend: &'a Backend,
    outbox: &'a Outbox<ToActor>,
    /// Whether it gets logits from the learner, and no weights.
    is_served: bool,
    membership: Membership<'a>,
    handle: WorkerHandle,
    open: Mutex<OpenRequests>,
    has_warned: AtomicBool,
}

impl Connection<'_> {
    async fn send(&self, message: to_actor::Message) -> Result<(), Status> {
        self.outbox.send(ToActor { message: Some(message) }).await
    }

    async fn send_requests(&self, mut inbox: Inbox<'_>) -> Result<Infallible, Status> {
        let Backend { config, dispatcher, actor_setup, failure, workers, .. } = self.backend;
        let welcome = actor_setup.welcome(self.is_served).map_err(|error| failure.raise(error))?;
        self.send(to_actor::Message::Welcome(welcome)).await?;
        for chunk in actor_setup.second_network.iter().filter(|_| !self.is_served) {
            self.send(to_actor::Message::Weights(chunk.clone())).await?;
        }
        let mut held = ActorWeights::new(config);
        loop {
            let (mut request, weights) = inbox.next().await;
            let step = (!request.all_moves).then(|| dispatcher.step());
            let (version, file) = match weights.as_ref().filter(|_| !self.is_served) {
                Some(weights) => held.update(weights, step, || workers.streams(Role::Actor)).await,
                None => (dispatcher.step(), &[][..]),
            };
            request.version = version;
            let games = locked(&self.open).open(&request);
            // A deterministic run's games come with its turns.
            if request.seed.is_none() {
                request.starts =
                    actor_setup.start_positions(games).map_err(|it| failure.raise(it))?;
            }
            for chunk in file {
                self.send(to_actor::Message::Weights(chunk.clone())).await?;
                metrics::counter!("outply_weight_bytes_total").increment(chunk.data.len() as u64);
            }
            self.send(to_actor::Message::Request(request)).await?;
        }
    }

    async fn take_batches(
        &self,
        incoming: &mut Streaming<FromActor>,
    ) -> Result<Infallible, Status> {
        loop {
            match receive(incoming).await?.message {
                Some(from_actor::Message::Batch(batch)) => self.take(&batch),
                Some(from_actor::Message::Failure(why)) => {
                    tracing::warn!("actor {} failed: {}", self.handle.name(), printable(&why));
                    return Err(Status::aborted(printable(&why)));
                }
                _ => return Err(refuse("message", Status::invalid_argument("expected a Batch"))),
            }
        }
    }

    /// Passes a batch on to the trainer, if it answers an open request.
    fn take(&self, batch: &wire::Batch) {
        let size = batch.groups.len() + batch.positions.len();
        let closed = locked(&self.open).close(batch);
        let Some((request, sent)) = closed else {
            return self.reject(size, Rejection::Unrequested);
        };
        let of_wanted_kind =
            if request.all_moves { batch.positions.len() } else { batch.groups.len() };
        // An actor that is served has its logits from some step between its request and now.
        let newest = if self.is_served { self.backend.dispatcher.step() } else { request.version };
        let delivery = if of_wanted_kind != size || size > request.count as usize {
            Err(Rejection::Unrequested)
        } else if !(request.version..=newest).contains(&batch.version) {
            Err(Rejection::Version)
        } else {
            Ok(self.delivery(batch, &request, sent.elapsed()))
        };
        let held = Duration::try_from_secs_f32(batch.held_seconds).unwrap_or(Duration::MAX);
        self.membership.answer(
            request.id,
            delivery.map_err(|why| self.reject(size, why)).ok(),
            held,
        );
    }

    /// Checks each group and scored position of a batch, and rewards the groups.
    fn delivery(
        &self,
        batch: &wire::Batch,
        request: &wire::RolloutRequest,
        took: Duration,
    ) -> Delivery {
        let Backend { actor_setup, recorder, rewards, failure, .. } = self.backend;
        let sampling = &actor_setup.sampling;
        let group = |(at, sent)| {
            let group =
                ScoredGroup::check(sent, sampling).map_err(|why| self.reject(1, why)).ok()?;
            Some(((request.id, at), group))
        };
        let position = |sent| ScoredPosition::check(sent).map_err(|why| self.reject(1, why)).ok();
        let groups: Vec<_> = batch.groups.iter().enumerate().filter_map(group).collect();
        let positions: Vec<_> = batch.positions.iter().filter_map(position).collect();
        if let Some(recorder) = recorder {
            let rows = groups.iter().map(|(_, group)| scored_rows::of_group(group));
            let rows = rows.chain(positions.iter().map(scored_rows::of_position)).collect();
            recorder.add(
                rows,
                batch.version,
                actor_setup.engine().unwrap_or_default(),
                request.depth,
            );
        }
        let groups = rewards
            .of_batch(groups, batch.version)
            .map_err(|error| failure.raise(error))
            .unwrap_or_default();
        let positions: Vec<_> =
            positions.iter().map(|each| PositionExample::new(each, sampling.legal_mask)).collect();

        // `max` comes first because it also drops NaN.
        let plausible = |seconds: f32| f64::from(seconds.max(0.0)).min(took.as_secs_f64());
        self.handle.update(|worker| {
            worker.delivered += (groups.len() + positions.len()) as u64;
            worker.inference_seconds += plausible(batch.inference_seconds);
            worker.engine_seconds += plausible(batch.engine_seconds);
        });
        let audits = batch.model_centipawns_lost.iter().take(batch.groups.len()).copied();
        // A game that another actor could not play is left out.
        let is_playable = |game: &&wire::ActiveGame| {
            game.plies_left > 0 && game.position.as_ref().is_some_and(|it| it.game().is_ok())
        };
        Delivery {
            groups: groups.into(),
            positions,
            model_centipawns_lost: audits.filter(|cp| (0.0..=20_000.0).contains(cp)).collect(),
            size: request.count as usize,
            games: batch
                .games
                .iter()
                .take(request.games.len())
                .filter(is_playable)
                .cloned()
                .collect(),
        }
    }

    fn reject(&self, groups: usize, why: Rejection) {
        self.handle.reject(groups as u64, why);
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            let name = self.handle.name();
            tracing::warn!(
                "rejected a group of actor {name}: {why}; further ones are only counted"
            );
        }
    }
}
