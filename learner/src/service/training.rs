//! An actor's connection: rollout requests go out, and batches come in to be checked and rewarded.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use outply_proto::wire::{FromActor, ToActor, from_actor, to_actor};
use outply_proto::{Rejection, ScoredGroup, ScoredPosition, wire};
use outply_store::Role;
use tokio::sync::Notify;
use tonic::{Request, Response, Status, Streaming};

use super::open_requests::{LATE, OpenRequest, OpenRequests};
use super::{Backend, Outbox, Stream, greet, is_served, receive, refuse};
use crate::delivery::Delivery;
use crate::lockstep::Lockstep;
use crate::objective::warm_start::PositionExample;
use crate::publisher::ActorWeights;
use crate::scored_rows;
use crate::sync::locked;
use crate::workers::{WorkerHandle, printable};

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
    let is_served = is_served(backend.config.inference(), &hello, &backend.actor_setup.networks)?;
    let engine = printable(&hello.engine);
    backend.actor_setup.adopt_engine(&engine).map_err(|wanted| {
        let why = format!(
            "this actor has {engine} and the run is scored by {wanted}, whose scores differ; give the \
             actor that version with --engine"
        );
        tracing::warn!("refused actor {}: {why}", printable(&hello.name));
        refuse("engine", Status::failed_precondition(why))
    })?;

    let (engines, share) = (hello.engines as usize, backend.dispatcher.window.share());
    let connection = Connection {
        backend,
        outbox,
        is_served,
        handle: backend.workers.join(Role::Actor, &hello.name),
        requests: Mutex::new(OpenRequests::new(&backend.config, engines, share)),
        answered: Notify::new(),
        has_warned: AtomicBool::new(false),
    };
    let weights = ActorWeights::new(&backend.config);
    let Err(status) = tokio::select! {
        biased;
        () = backend.dispatcher.finished() => {
            connection.send(to_actor::Message::Finished(wire::Finished {})).await?;
            // Closing first could reset the stream before the actor has read that.
            while receive(&mut incoming).await.is_ok() {}
            return Ok(());
        }
        ended = connection.take_batches(&mut incoming) => ended,
        ended = connection.send_requests(weights) => ended,
        ended = connection.release_late_requests() => ended,
    };
    connection.handle.lose(status.message());
    Err(status)
}

struct Connection<'a> {
    backend: &'a Backend,
    outbox: &'a Outbox<ToActor>,
    /// Whether it gets logits from the learner, and no weights.
    is_served: bool,
    handle: WorkerHandle,
    requests: Mutex<OpenRequests>,
    /// Signalled when an answer may have made room for another request.
    answered: Notify,
    has_warned: AtomicBool,
}

impl Connection<'_> {
    async fn send(&self, message: to_actor::Message) -> Result<(), Status> {
        self.outbox.send(ToActor { message: Some(message) }).await
    }

    async fn send_requests(&self, mut weights: ActorWeights) -> Result<Infallible, Status> {
        let Backend { dispatcher, actor_setup, failure, workers, .. } = self.backend;
        let welcome = actor_setup.welcome(self.is_served).map_err(|error| failure.raise(error))?;
        self.send(to_actor::Message::Welcome(welcome)).await?;
        for chunk in actor_setup.reward_model.iter().filter(|_| !self.is_served) {
            self.send(to_actor::Message::Weights(chunk.clone())).await?;
        }
        if let Some(lockstep) = &dispatcher.lockstep {
            return self.send_in_lockstep(lockstep, weights).await;
        }
        loop {
            let room = locked(&self.requests).room();
            let Some(count) = room else {
                self.answered.notified().await;
                continue;
            };
            let (mut request, newest, window) = dispatcher.next_request(count).await;
            let actors = || workers.streams(Role::Actor);
            let step = (!request.surveys).then(|| dispatcher.step());
            let (version, file) = match newest.as_ref().filter(|_| !self.is_served) {
                Some(newest) => weights.update(newest, step, actors).await,
                None => (dispatcher.step(), &[][..]),
            };
            request.version = version;
            let games =
                locked(&self.requests).open(&request, Some(window), None, dispatcher.answered());
            request.starts =
                actor_setup.start_positions(games).map_err(|error| failure.raise(error))?;
            self.send_request(request, file).await?;
        }
    }

    /// The actors share the open requests equally.
    async fn send_in_lockstep(
        &self,
        lockstep: &Arc<Lockstep>,
        mut weights: ActorWeights,
    ) -> Result<Infallible, Status> {
        let Backend { dispatcher, workers, .. } = self.backend;
        loop {
            let share = lockstep.width.div_ceil(workers.streams(Role::Actor).max(1) as usize);
            if locked(&self.requests).count() >= share {
                self.answered.notified().await;
                continue;
            }
            let claim = lockstep.claim().await;
            let turn = claim.turn.clone();
            let request = wire::Order { id: dispatcher.next_id(), ..turn.request.clone() };
            locked(&self.requests).open(&request, None, Some(claim), dispatcher.answered());
            self.send_request(request, weights.switch_to(&turn.weights).await).await?;
        }
    }

    async fn send_request(
        &self,
        request: wire::Order,
        weights: &[wire::Chunk],
    ) -> Result<(), Status> {
        for chunk in weights {
            self.send(to_actor::Message::Weights(chunk.clone())).await?;
            metrics::counter!("outply_weight_bytes_total").increment(chunk.data.len() as u64);
        }
        self.send(to_actor::Message::Order(request)).await
    }

    async fn release_late_requests(&self) -> Result<Infallible, Status> {
        loop {
            tokio::time::sleep(LATE / 4).await;
            locked(&self.requests).release_late();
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
        let dispatcher = &self.backend.dispatcher;
        let closed = locked(&self.requests).close(batch, |count| dispatcher.count_answered(count));
        let Some(mut request) = closed else { return self.reject(size, Rejection::Order) };
        self.answered.notify_one();
        let of_wanted_kind =
            if request.is_for_positions { batch.surveys.len() } else { batch.groups.len() };
        if of_wanted_kind != size || size > request.count {
            return self.reject(size, Rejection::Order);
        }
        // An actor that is served has its logits from some step between its request and now.
        let newest = if self.is_served { dispatcher.step() } else { request.version };
        if !(request.version..=newest).contains(&batch.version) {
            return self.reject(size, Rejection::Version);
        }
        match request.claim.take() {
            Some(claim) => claim.answer(self.delivery(batch, &mut request), &batch.games),
            None => dispatcher.deliver(request.count, || self.delivery(batch, &mut request)).await,
        }
    }

    /// Checks each group and scored position of a batch, and rewards the groups.
    fn delivery(&self, batch: &wire::Batch, request: &mut OpenRequest) -> Delivery {
        let Backend { actor_setup, recorder, rewards, failure, .. } = self.backend;
        let settings = &actor_setup.settings;
        let group = |(at, sent)| {
            let group =
                ScoredGroup::check(sent, settings).map_err(|why| self.reject(1, why)).ok()?;
            Some(((request.id, at), group))
        };
        let position = |sent| ScoredPosition::check(sent).map_err(|why| self.reject(1, why)).ok();
        let groups: Vec<_> = batch.groups.iter().enumerate().filter_map(group).collect();
        let positions: Vec<_> = batch.surveys.iter().filter_map(position).collect();
        if let Some(recorder) = recorder {
            let rows = groups.iter().map(|(_, group)| scored_rows::of_group(group));
            let rows = rows.chain(positions.iter().map(scored_rows::of_position)).collect();
            let depth =
                if request.is_for_positions { settings.survey_depth } else { request.group_depth };
            recorder.add(rows, batch.version, actor_setup.engine().unwrap_or_default(), depth);
        }
        let groups = rewards
            .of_batch(groups, batch.version)
            .map_err(|error| failure.raise(error))
            .unwrap_or_default();
        let positions: Vec<_> =
            positions.iter().map(|each| PositionExample::new(each, settings.legal_mask)).collect();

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
            window: request.window.take(),
            queue_slots: None,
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
