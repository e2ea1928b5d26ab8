//! The actor's conversation with the learner.

use std::cell::Cell;
use std::time::{Duration, Instant};

use outply_engine::{EngineError, Pool};
use outply_game::Game;
use outply_model::{
    Compute, ComputeError, DeviceChoice, Head, ModelInfo, Policy, Precision, RewardModel,
};
use outply_proto::wire::{FromActor, from_actor, to_actor};
use outply_proto::{
    Assembler, LinkError, Remote, Session, SessionError, Settings, WorkerExit, wire,
};
use outply_reward::Reward;
use tonic::Status;

use crate::batch;
use crate::games::ActiveGame;
use crate::groups::GroupRules;
use crate::rollouts::{Finished, Rollouts, Task};

/// Why an actor cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ActorError {
    /// The learner is gone, or refused.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// Stockfish keeps failing.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The device is missing.
    #[error(transparent)]
    Compute(#[from] ComputeError),
    /// The learner sent something that makes no sense.
    #[error("the learner sent something unusable ({0}); run the same release of outply on both")]
    Learner(String),
}

/// An actor, ready to work for a learner.
pub struct Actor<'a> {
    /// What the learner's logs and dashboard call it.
    pub name: String,
    /// Its engines.
    pub pool: &'a Pool,
    /// Where its forward passes run.
    pub device: DeviceChoice,
    /// Sees each batch before it is sent. Its rewards are 0, unless the learner is too old to compute them.
    pub observer: &'a mut dyn FnMut(&wire::Batch),
}

enum Event {
    Welcome(wire::Welcome),
    Weights(Vec<u8>),
    /// With the time of its arrival.
    Request(wire::Order, Instant),
    Finished,
}

/// What the answer to a request must say about it.
struct Tag {
    order: u64,
    /// The step of the weights.
    version: u64,
    arrived: Instant,
    /// The request's own, in a deterministic run.
    seed: Option<u64>,
}

type Link = Session<FromActor, Event>;

impl Actor<'_> {
    /// Works until the run ends, reconnecting for as long as `patience` whenever the learner is lost.
    pub fn run(mut self, learner: &Remote, patience: Duration) -> Result<WorkerExit, ActorError> {
        Compute::select(self.device, Precision::Auto)?;
        learner.serve(patience, |accepted| {
            let hello = wire::Hello {
                name: self.name.clone(),
                engine: self.pool.version().into(),
                engines: self.pool.engines() as u32,
                reads_fp16: true,
                plays_given_games: true,
                sparse_only: !outply_model::HAS_LIBTORCH,
                ..Default::default()
            };
            let link = learner.play_as(hello, events())?;
            let result = self.converse(&link, accepted);
            if let Err(SessionError::Worker(error)) = &result {
                link.send_last(message(from_actor::Message::Failure(error.to_string())));
            }
            result
        })
    }

    fn converse(
        &mut self,
        link: &Link,
        accepted: &Cell<bool>,
    ) -> Result<(), SessionError<ActorError>> {
        let Event::Welcome(welcome) = link.next()? else { return Ok(()) };
        accepted.set(true);
        let sent = welcome.settings.unwrap_or_default();
        let needs_rewards = !sent.scores_only;
        let settings = Settings::try_from(sent).map_err(unusable)?;
        let reward = needs_rewards.then_some(&settings.reward);
        let precision = if settings.fp32 { Precision::Fp32 } else { Precision::Auto };
        let compute = Compute::select(self.device, precision).map_err(failed)?;
        let starts = games(&welcome.starts)?;
        let mut rollouts = Rollouts::new(
            self.pool,
            Pool::submit_request,
            starts,
            settings.max_plies,
            welcome.seed,
        );
        let mut weights = None;
        tracing::info!("playing for the learner on {compute}, with {}", self.pool.version());
        loop {
            // New requests come first, so that the engines always have searches queued.
            match if rollouts.pending() == 0 { Some(link.next()?) } else { link.poll()? } {
                Some(Event::Weights(file)) => {
                    let ModelInfo { step, head, .. } =
                        ModelInfo::header(&file).map_err(unusable)?;
                    if head == Head::Value {
                        rollouts.reward_model =
                            Some(RewardModel::from_safetensors(&file, compute).map_err(unusable)?);
                    } else {
                        weights = Some((
                            Policy::from_safetensors(&file, compute).map_err(unusable)?,
                            step,
                        ));
                    }
                }
                Some(Event::Request(request, arrived)) => {
                    let (policy, step) = weights.as_ref().ok_or_else(|| unusable("no weights"))?;
                    rollouts.games.add(games(&request.starts)?);
                    let games = match request.seed {
                        Some(seed) => {
                            rollouts.reseed(seed);
                            request.games.iter().map(given_game).collect::<Result<_, _>>()?
                        }
                        None => rollouts.games.take(request.count as usize),
                    };
                    let tag =
                        Tag { order: request.id, version: *step, arrived, seed: request.seed };
                    rollouts.begin(tag, games, task(&request, &settings, policy));
                }
                Some(Event::Welcome(_)) => return Err(unusable("a second welcome")),
                Some(Event::Finished) => return Ok(()),
                None => {
                    let Some(batch) = next_batch(&mut rollouts, reward).map_err(failed)? else {
                        continue;
                    };
                    (self.observer)(&batch);
                    let (order, groups) = (batch.order, batch.groups.len());
                    tracing::debug!(target: "outply::ledger", "sent order={order} groups={groups}");
                    link.send(message(from_actor::Message::Batch(batch)));
                }
            }
        }
    }
}

fn task<'a>(request: &wire::Order, settings: &Settings, policy: &'a Policy) -> Task<'a> {
    if request.surveys {
        return Task::AllMoves { policy: Some(policy), depth: settings.survey_depth };
    }
    let rules = GroupRules {
        size: settings.group_size,
        temperature: settings.temperature as f32,
        top_k: settings.top_k,
        legal_mask: settings.legal_mask,
        distinct: request.distinct,
        depth: if request.group_depth > 0 { request.group_depth } else { settings.group_depth },
        audits: true,
        game_temperature: request.game_temperature,
        resign_cp: request.resign_cp,
    };
    Task::Groups(policy, rules)
}

/// The answer to the oldest open request.
fn next_batch(
    rollouts: &mut Rollouts<Tag>,
    reward: Option<&Reward>,
) -> Result<Option<wire::Batch>, EngineError> {
    let mut batch = wire::Batch::default();
    // Other requests may have been begun since this one, and how many is a matter of timing.
    let seed = rollouts.oldest().and_then(|tag| tag.seed);
    seed.inspect(|seed| rollouts.reseed(!seed));
    let finished =
        rollouts.finish(|game, rollout| batch::add(&mut batch, game, rollout, reward))?;
    if seed.is_some() {
        let message = |ActiveGame { game, plies_left }| wire::ActiveGame {
            position: Some((&game).into()),
            plies_left: plies_left as u32,
        };
        batch.games = rollouts.games.take(usize::MAX).into_iter().map(message).collect();
    }
    Ok(finished.map(
        |Finished { tag: Tag { order, version, arrived, .. }, inference_time, engine_time }| {
            wire::Batch {
                order,
                version,
                games_ended: rollouts.games.take_ended(),
                inference_seconds: inference_time.as_secs_f32(),
                engine_seconds: engine_time.as_secs_f32(),
                held_seconds: Some(arrived.elapsed().as_secs_f32()),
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
            Some(to_actor::Message::Order(request)) => {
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

fn games(starts: &[wire::Position]) -> Result<Vec<Game>, SessionError<ActorError>> {
    starts.iter().map(|start| start.game().map_err(unusable)).collect()
}

fn given_game(sent: &wire::ActiveGame) -> Result<ActiveGame, SessionError<ActorError>> {
    let game = sent.position.clone().unwrap_or_default().game().map_err(unusable)?;
    Ok(ActiveGame { game, plies_left: sent.plies_left.max(1) as usize })
}

fn unusable(cause: impl ToString) -> SessionError<ActorError> {
    failed(ActorError::Learner(cause.to_string()))
}

fn failed(error: impl Into<ActorError>) -> SessionError<ActorError> {
    SessionError::Worker(error.into())
}
