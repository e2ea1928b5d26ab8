//! The actor's conversation with the learner.

use std::cell::Cell;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use outply_chess::Game;
use outply_model::{Compute, DeviceChoice, Precision};
use outply_proto::wire::{FromActor, from_actor, to_actor};
use outply_proto::{Assembler, Remote, Session, SessionError, WorkerExit, wire};
use outply_run::Error;
use outply_uci::{EngineError, Pool};
use tonic::Status;

use crate::batch;
use crate::games::ActiveGame;
use crate::groups::GroupRules;
use crate::judge::Judge;
use crate::networks::{Forward, Networks};
use crate::rollouts::{Finished, Rollouts, Task};
use crate::searches::Scorer;

/// An actor, ready to work for a learner.
pub struct Actor<'a> {
    /// What the learner's logs and dashboard call it.
    pub name: String,
    /// Its engines.
    pub pool: &'a Pool,
    /// Where its forward passes run.
    pub device: DeviceChoice,
    /// Sees each batch before it is sent.
    pub observer: &'a mut dyn FnMut(&wire::Batch),
}

enum Event {
    Welcome(wire::Welcome),
    Weights(Vec<u8>),
    /// With the time of its arrival.
    Request(wire::RolloutRequest, Instant),
    Finished,
}

/// What the answer to a request must say about it.
struct Tag {
    request: u64,
    /// The step of the weights.
    version: u64,
    /// When the request arrived, or for an actor that is served, its logits. The learner takes the rest of
    /// the round trip for the network's, and sends enough requests to fill it.
    held_since: Instant,
    /// The time that this process spent on the policy's logits.
    inference_time: Duration,
    /// The request's own, in a deterministic run.
    seed: Option<u64>,
}

/// A request whose games wait for the policy's logits.
struct Asked {
    tag: Tag,
    batch: (Vec<ActiveGame>, Task),
    forward: Forward,
}

type Link = Session<FromActor, Event>;

impl Actor<'_> {
    /// Works until the run ends, reconnecting for as long as `patience` whenever the learner is lost.
    pub fn run(mut self, learner: &Remote, patience: Duration) -> Result<WorkerExit, Error> {
        Compute::select(self.device, Precision::Auto)?;
        learner.serve(patience, |accepted| {
            let hello = wire::Hello {
                name: self.name.clone(),
                engine: self.pool.version().into(),
                engines: self.pool.engines() as u32,
                has_libtorch: outply_model::HAS_LIBTORCH,
                ..Default::default()
            };
            let link = learner.play(hello, events())?;
            let result = self.converse(learner, &link, accepted);
            let result = link.unless_finished(result, |event| matches!(event, Event::Finished));
            if let Err(SessionError::Worker(error)) = &result {
                link.send_last(message(from_actor::Message::Failure(error.to_string())));
            }
            result
        })
    }

    fn converse(
        &mut self,
        learner: &Remote,
        link: &Link,
        accepted: &Cell<bool>,
    ) -> Result<(), SessionError<Error>> {
        let Event::Welcome(welcome) = link.next()? else { return Ok(()) };
        accepted.set(true);
        let sampling = welcome.sampling.ok_or_else(|| unusable("no settings"))?;
        let scorer = match sampling.playouts {
            Some(_) => Scorer::Playouts,
            None if welcome.has_reward_model => Scorer::RewardModel,
            None => Scorer::Engine,
        };
        let mut networks = self.networks(learner, &welcome)?;
        let submit =
            if welcome.deterministic { Pool::submit_request } else { Pool::submit_unrepeatable };
        let (starts, max_plies) = (games(&welcome.starts)?, sampling.max_plies as usize);
        let mut rollouts = Rollouts::new(self.pool, submit, starts, max_plies, welcome.seed);
        let mut asked = VecDeque::<Asked>::new();
        loop {
            // Drawing moves and new requests come first, so that the engines always have searches queued. Games
            // are played out on this thread, so their results would only wait.
            while let Some(ready) = asked.pop_front_if(|each| each.forward.pending().is_none()) {
                begin(
                    ready,
                    &Judge { sampling, networks: &networks, pool: self.pool },
                    &mut rollouts,
                )?;
            }
            let event = match asked.front().map(|oldest| oldest.forward.pending()) {
                _ if rollouts.pending() > 0 && sampling.playouts.is_some() => None,
                _ if rollouts.pending() > 0 => link.poll()?,
                Some(Some(logits)) => logits.or_event(link)?,
                Some(None) => continue,
                None => Some(link.next()?),
            };
            match event {
                Some(Event::Weights(file)) => networks.load(&file).map_err(unusable)?,
                Some(Event::Request(request, arrived)) => {
                    rollouts.games.add(games(&request.starts)?);
                    let games = match request.seed {
                        Some(_) => {
                            request.games.iter().map(given_game).collect::<Result<_, _>>()?
                        }
                        None => rollouts.games.take(request.count as usize),
                    };
                    let (depth, audits) = (request.depth, sampling.playouts.is_none());
                    let task = match request.all_moves {
                        true => Task::AllMoves { has_policy: true, depth },
                        false => Task::Groups(GroupRules { sampling, scorer, depth, audits }),
                    };
                    asked.push_back(ask(&request, arrived, (games, task), &networks)?);
                }
                Some(Event::Welcome(_)) => return Err(unusable("a second welcome")),
                Some(Event::Finished) => return Ok(()),
                None => {
                    let batch = next_batch(&mut rollouts, sampling.whole_games).map_err(failed)?;
                    let Some(batch) = batch else { continue };
                    (self.observer)(&batch);
                    let (request, groups) = (batch.request, batch.groups.len());
                    tracing::debug!(target: "outply::ledger", "sent request={request} groups={groups}");
                    link.send(message(from_actor::Message::Batch(batch)));
                }
            }
        }
    }

    fn networks(
        &self,
        learner: &Remote,
        welcome: &wire::Welcome,
    ) -> Result<Networks, SessionError<Error>> {
        let engine = Some(self.pool.version()).filter(|it| !it.is_empty()).unwrap_or("no engine");
        if welcome.served {
            let whole_games = welcome.sampling.is_some_and(|sampling| sampling.whole_games);
            tracing::info!("playing for the learner on its own device, with {engine}");
            return Ok(Networks::Served(learner.inference(whole_games)?));
        }
        let precision = if welcome.fp32 { Precision::Fp32 } else { Precision::Auto };
        let compute = Compute::select(self.device, precision).map_err(failed)?;
        tracing::info!("playing for the learner on {compute}, with {engine}");
        let playouts = welcome.sampling.and_then(|sampling| sampling.playouts);
        let awaits_opponent = playouts.is_some_and(|it| it.opponent() == wire::Opponent::Network);
        Ok(Networks::Local {
            compute,
            policy: None,
            reward_model: None,
            awaits_opponent,
            opponent: None,
        })
    }
}

/// Runs the policy on a request's games, or sends them to the learner.
fn ask(
    request: &wire::RolloutRequest,
    arrived: Instant,
    batch: (Vec<ActiveGame>, Task),
    networks: &Networks,
) -> Result<Asked, SessionError<Error>> {
    let (clock, (shown, legal_mask)) = (Instant::now(), batch.1.shown(&batch.0));
    let forward = networks.forward(&shown, legal_mask).ok_or_else(|| unusable("no weights"))?;
    let (request, version, seed) = (request.id, request.version, request.seed);
    let tag = Tag { request, version, held_since: arrived, inference_time: clock.elapsed(), seed };
    Ok(Asked { tag, batch, forward })
}

/// Draws the moves of a request whose logits are there, and hands them to the engines.
fn begin(
    asked: Asked,
    judge: &Judge,
    rollouts: &mut Rollouts<Tag>,
) -> Result<(), SessionError<Error>> {
    let Asked { mut tag, batch, forward } = asked;
    if let Forward::Sent(_) = forward {
        tag.held_since = Instant::now();
    }
    let logits = forward.wait()?;
    tag.version = logits.version;
    tag.seed.inspect(|&seed| rollouts.reseed(seed));
    let clock = Instant::now();
    rollouts.begin(tag, batch, logits.rows, |searches, rng| judge.scores(searches, rng))?;
    if let Some(tag) = rollouts.newest().filter(|_| judge.sampling.playouts.is_some()) {
        tag.inference_time += clock.elapsed();
    }
    Ok(())
}

/// The answer to the oldest open request.
fn next_batch(
    rollouts: &mut Rollouts<Tag>,
    whole_games: bool,
) -> Result<Option<wire::Batch>, EngineError> {
    let mut batch = wire::Batch::default();
    // Other requests may have been begun since this one, and how many is a matter of timing.
    let seed = rollouts.oldest().and_then(|tag| tag.seed);
    seed.inspect(|seed| rollouts.reseed(!seed));
    let finished =
        rollouts.finish(|game, rollout| batch::add(&mut batch, game, rollout, whole_games))?;
    if seed.is_some() {
        let message = |ActiveGame { game, plies_left }| wire::ActiveGame {
            position: Some((&game).into()),
            plies_left: plies_left as u32,
        };
        batch.games = rollouts.games.take(usize::MAX).into_iter().map(message).collect();
    }
    Ok(finished.map(
        |Finished {
             tag: Tag { request, version, held_since, inference_time, .. },
             engine_time,
         }| {
            wire::Batch {
                request,
                version,
                games_ended: rollouts.games.take_ended(),
                inference_seconds: inference_time.as_secs_f32(),
                engine_seconds: engine_time.as_secs_f32(),
                held_seconds: held_since.elapsed().as_secs_f32(),
                ..batch
            }
        },
    ))
}

/// Weights are put together and hashed on the stream's own thread, so that play does not wait for them.
fn events() -> impl FnMut(wire::ToActor) -> Result<Option<Event>, Status> {
    let mut weights = Assembler::default();
    move |sent| {
        Ok(match sent.message {
            Some(to_actor::Message::Welcome(welcome)) => Some(Event::Welcome(welcome)),
            Some(to_actor::Message::Weights(chunk)) => weights.add(&chunk)?.map(Event::Weights),
            Some(to_actor::Message::Request(request)) => {
                Some(Event::Request(request, Instant::now()))
            }
            Some(to_actor::Message::Finished(_)) => Some(Event::Finished),
            None => None,
        })
    }
}

fn message(message: from_actor::Message) -> FromActor {
    FromActor { message: Some(message) }
}

fn games(starts: &[wire::Position]) -> Result<Vec<Game>, SessionError<Error>> {
    starts.iter().map(|start| start.game().map_err(unusable)).collect()
}

fn given_game(sent: &wire::ActiveGame) -> Result<ActiveGame, SessionError<Error>> {
    let game = sent.position.clone().unwrap_or_default().game().map_err(unusable)?;
    Ok(ActiveGame { game, plies_left: sent.plies_left.max(1) as usize })
}

fn unusable(cause: impl std::fmt::Display) -> SessionError<Error> {
    failed(Error::Failed(format!(
        "the learner sent something unusable ({cause}); run the same release of outply on both"
    )))
}

fn failed(error: impl Into<Error>) -> SessionError<Error> {
    SessionError::Worker(error.into())
}
