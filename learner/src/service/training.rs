//! An actor's connection: orders out, checked batches in.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use outply_proto::wire::{FromActor, ToActor, from_actor, to_actor};
use outply_proto::{Rejection, Survey, wire};
use outply_store::Role;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::{Request, Response, Status, Streaming};

use super::{Outbox, Stream, greet, receive, refuse};
use crate::config::ORDERS_PER_ACTOR;
use crate::hub::{Delivery, Hub, locked};
use crate::lesson::{Arrival, GroupLesson};
use crate::objective::warm_start::SurveyLesson;
use crate::roster::{Seat, printable};

/// An order leaves the window once it has taken this long, and four times as long as the actor's last.
/// A stopped actor therefore holds nobody up.
const LATE: Duration = Duration::from_secs(3);

pub struct Service(pub Arc<Hub>);

#[tonic::async_trait]
impl wire::training_server::Training for Service {
    type PlayStream = Stream<ToActor>;

    async fn play(
        &self,
        request: Request<Streaming<FromActor>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        let (hub, (outbox, response)) = (self.0.clone(), Outbox::new());
        tokio::spawn(async move {
            if let Err(status) = converse(&hub, request.into_inner(), &outbox).await {
                outbox.close(status).await;
            }
        });
        Ok(response)
    }
}

async fn converse(
    hub: &Hub,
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
    hub.adopt_engine(&engine).map_err(|wanted| {
        let why = format!(
            "this actor has {engine} and the run is scored by {wanted}, whose scores differ; give the \
             actor that version with --engine"
        );
        tracing::warn!("refused actor {}: {why}", printable(&hello.name));
        refuse("engine", Status::failed_precondition(why))
    })?;

    let seat = hub.roster.join(Role::Actor, &hello.name);
    let connection = Connection { hub, outbox, seat, book: Mutex::default() };
    let mut notice = hub.notice.subscribe();
    let Err(status) = tokio::select! {
        biased;
        () = async { drop(notice.wait_for(|notice| notice.finished).await) } => {
            connection.send(to_actor::Message::Finished(wire::Finished {})).await?;
            // Closing first could reset the stream before the actor has read that.
            while receive(&mut incoming).await.is_ok() {}
            return Ok(());
        }
        ended = connection.take_batches(&mut incoming) => ended,
        ended = connection.give_orders() => ended,
        ended = connection.release_late_orders() => ended,
    };
    connection.seat.lose(status.message());
    Err(status)
}

/// An order that has not been answered.
struct Open {
    id: u64,
    version: u64,
    surveys: bool,
    sent: Instant,
    window: Option<OwnedSemaphorePermit>,
    _slot: OwnedSemaphorePermit,
}

#[derive(Default)]
struct OrderBook {
    open: VecDeque<Open>,
    starts_owed: usize,
    last_took: Duration,
    has_warned: bool,
}

struct Connection<'a> {
    hub: &'a Hub,
    outbox: &'a Outbox<ToActor>,
    seat: Seat,
    book: Mutex<OrderBook>,
}

async fn permit(semaphore: &Arc<Semaphore>) -> OwnedSemaphorePermit {
    semaphore.clone().acquire_owned().await.expect("no semaphore is ever closed")
}

impl Connection<'_> {
    async fn send(&self, message: to_actor::Message) -> Result<(), Status> {
        self.outbox.send(ToActor { message: Some(message) }).await
    }

    fn starts(&self, count: usize) -> Result<Vec<wire::Position>, Status> {
        self.hub.starts(count).map_err(|error| self.hub.fail(error))
    }

    async fn give_orders(&self) -> Result<Infallible, Status> {
        let hub = self.hub;
        let welcome = wire::Welcome {
            settings: Some((&hub.settings).into()),
            seed: hub.next_seed(),
            starts: self.starts(hub.play.games)?,
        };
        self.send(to_actor::Message::Welcome(welcome)).await?;
        for chunk in &hub.reward_model {
            self.send(to_actor::Message::Weights(chunk.clone())).await?;
        }
        let slots = Arc::new(Semaphore::new(ORDERS_PER_ACTOR));
        let mut held = None;
        loop {
            let (_slot, window) = (permit(&slots).await, Some(permit(&hub.window).await));
            let notice = hub.notice.borrow().clone();
            let (id, version, surveys) = (hub.next_id(), notice.version, notice.surveys);
            let owed = {
                let mut book = locked(&self.book);
                book.open.push_back(Open {
                    id,
                    version,
                    surveys,
                    sent: Instant::now(),
                    window,
                    _slot,
                });
                std::mem::take(&mut book.starts_owed)
            };
            if held.replace(version) != Some(version) {
                for chunk in notice.weights.iter() {
                    self.send(to_actor::Message::Weights(chunk.clone())).await?;
                    metrics::counter!("outply_weight_bytes_total")
                        .increment(chunk.data.len() as u64);
                }
            }
            let order = wire::Order {
                id,
                count: hub.order_size as u32,
                surveys,
                starts: self.starts(owed)?,
                group_depth: notice.group_depth,
                distinct: hub.grpo.distinct,
                resign_cp: hub.play.resign_cp,
                game_temperature: hub.play.game_temperature.map(|each| each as f32),
            };
            self.send(to_actor::Message::Order(order)).await?;
        }
    }

    async fn release_late_orders(&self) -> Result<Infallible, Status> {
        loop {
            tokio::time::sleep(LATE / 4).await;
            let mut book = locked(&self.book);
            let allowed = LATE.max(4 * book.last_took);
            for late in book.open.iter_mut().filter(|open| open.sent.elapsed() > allowed) {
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
                    tracing::warn!("actor {} failed: {}", self.seat.name(), printable(&why));
                    return Err(Status::aborted(printable(&why)));
                }
                _ => return Err(refuse("message", Status::invalid_argument("expected a Batch"))),
            }
        }
    }

    async fn take(&self, batch: &wire::Batch) {
        let (hub, size) = (self.hub, batch.groups.len() + batch.surveys.len());
        let Some(order) = self.close_order(batch) else {
            return self.reject(size, Rejection::Order);
        };
        let as_ordered = if order.surveys { batch.surveys.len() } else { batch.groups.len() };
        if as_ordered != size || size > hub.order_size {
            return self.reject(size, Rejection::Order);
        }
        if batch.version != order.version {
            return self.reject(size, Rejection::Version);
        }
        let room = permit(&hub.room).await;
        let group = |(at, sent)| {
            let arrival = Arrival::check((order.id, at), sent, &hub.settings);
            arrival.map_err(|why| self.reject(1, why)).ok()
        };
        let survey = |sent| {
            let survey = Survey::check(sent).map_err(|why| self.reject(1, why)).ok()?;
            Some(SurveyLesson::new(&survey, &hub.settings))
        };
        let groups = batch.groups.iter().enumerate().filter_map(group).collect();
        let groups = GroupLesson::of_batch(groups, order.version, &hub.settings, &hub.grpo);
        let surveys: Vec<_> = batch.surveys.iter().filter_map(survey).collect();
        let took = order.sent.elapsed().as_secs_f64();
        // `max` comes first because it also drops NaN.
        let plausible = |seconds: f32| f64::from(seconds.max(0.0)).min(took);
        self.seat.update(|worker| {
            worker.delivered += (groups.len() + surveys.len()) as u64;
            worker.inference_seconds += plausible(batch.inference_seconds);
            worker.engine_seconds += plausible(batch.engine_seconds);
        });
        let audits = batch.model_centipawns_lost.iter().take(size).copied();
        let model_centipawns_lost = audits.filter(|cp| (0.0..=20_000.0).contains(cp)).collect();
        let _permits = (order.window, room);
        let _ = hub.deliveries.send(Delivery { groups, surveys, model_centipawns_lost, _permits });
    }

    fn close_order(&self, batch: &wire::Batch) -> Option<Open> {
        let mut book = locked(&self.book);
        let at = book.open.iter().position(|open| open.id == batch.order)?;
        let order = book.open.remove(at)?;
        book.last_took = order.sent.elapsed();
        book.starts_owed = (book.starts_owed + batch.games_ended as usize).min(self.hub.play.games);
        Some(order)
    }

    fn reject(&self, groups: usize, why: Rejection) {
        self.hub.reject(groups, why);
        self.seat.update(|worker| worker.rejected += groups as u64);
        if !std::mem::replace(&mut locked(&self.book).has_warned, true) {
            let name = self.seat.name();
            tracing::warn!(
                "rejected a group of actor {name}: {why}; further ones are only counted"
            );
        }
    }
}
