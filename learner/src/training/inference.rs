//! Served inference on the training thread: between two steps, it answers all that workers have asked.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, Sender};
use outply_model::{Compute, Example, Frozen, Head, ModelError, Policy, RewardModel};
use outply_proto::{Logits, wire};
use outply_run::Error;
use outply_run::store::Run;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tonic::Status;

use crate::Config;
use crate::training::meter::Meter;
use crate::training::network;

/// A checkpoint makes room for others once it has been unused for this long, or this many have been used
/// since. That is enough for an evaluator whose 16 threads each play another.
const CHECKPOINT_IDLE: Duration = Duration::from_secs(10);
const MAX_CHECKPOINTS: usize = 20;
/// A challenger, `best` and the reference stay, however long a step or the loading of another takes.
const MIN_CHECKPOINTS: usize = 3;

/// The network that a request is for.
#[derive(PartialEq)]
pub enum Network {
    /// The weights that are being trained.
    Policy,
    RewardModel,
    Opponent,
    Checkpoint(wire::Model),
}

/// A worker's request, once it has been checked.
pub struct InferenceRequest {
    pub network: Network,
    pub examples: Vec<Example>,
    /// Closed if the worker has gone, or has cancelled.
    pub reply: oneshot::Sender<Result<Logits, Status>>,
    /// Its room in the queue.
    pub _room: OwnedSemaphorePermit,
}

/// The network that actors need beside the policy.
pub enum SecondNetwork {
    RewardModel(RewardModel),
    Opponent(Frozen),
}

impl SecondNetwork {
    /// Reads the `file` of [`Config::second_network`].
    pub fn read(config: &Config, file: &[u8], compute: Compute) -> Result<Self, Error> {
        let (key, network) = if config.plays_out() {
            (
                "play.opponent",
                Frozen::from_safetensors(file, Head::Moves, compute).map(Self::Opponent),
            )
        } else {
            (
                "scoring.reward_model",
                RewardModel::from_safetensors(file, compute).map(Self::RewardModel),
            )
        };
        network.map_err(|cause| match cause {
            ModelError::NeedsClass(_) => {
                Error::Input(format!("{key} is a user's class; name a built-in design"))
            }
            cause => Error::Input(format!("{key}: {cause}")),
        })
    }
}

pub struct InferenceServer {
    /// It is never disconnected, since the server keeps a sender.
    pub requests: Receiver<InferenceRequest>,
    pub sender: Sender<InferenceRequest>,
    run: Run,
    second_network: Option<SecondNetwork>,
    /// Each with the time of its last use. The last used comes first.
    checkpoints: Vec<(wire::Model, Policy, Instant)>,
}

impl InferenceServer {
    pub fn new(run: Run, second_network: Option<SecondNetwork>) -> Self {
        let (sender, requests) = crossbeam_channel::unbounded();
        Self { requests, sender, run, second_network, checkpoints: Vec::new() }
    }

    /// Waits at most `patience` for a request.
    pub fn wait(&self, patience: Duration) {
        let mut select = Select::new();
        select.recv(&self.requests);
        let _ = select.ready_timeout(patience);
    }

    /// Answers the requests that are waiting now. Later ones wait for the next call, so that workers
    /// cannot keep the learner from its steps. `trained` has taken `step` steps.
    pub fn answer(
        &mut self,
        trained: &dyn network::Network,
        step: u64,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let (began, count) = (Instant::now(), self.requests.len());
        let wanted = self.requests.try_iter().take(count).filter(|each| !each.reply.is_closed());
        let (of_actors, others): (Vec<_>, Vec<_>) =
            wanted.partition(|request| request.network == Network::Policy);
        if of_actors.is_empty() && others.is_empty() {
            return Ok(());
        }
        let positions = of_actors.iter().chain(&others).map(|request| request.examples.len());
        meter.count("served_positions_per_second", positions.sum::<usize>() as f64);
        answer_together(of_actors, trained, step, meter)?;
        // Rounding depends on the batch, so a match's positions are computed apart from any others.
        for request in others {
            let _ =
                request.reply.send(self.of_frozen(&request.network, &request.examples, trained)?);
        }
        meter.count("learner_serving_share", began.elapsed().as_secs_f64());
        Ok(())
    }

    /// The inner error is the worker's to hear, and the outer one ends the run.
    fn of_frozen(
        &mut self,
        network: &Network,
        examples: &[Example],
        trained: &dyn network::Network,
    ) -> Result<Result<Logits, Status>, Error> {
        let Network::Checkpoint(model) = network else {
            let rows = match (network, &self.second_network) {
                (Network::RewardModel, Some(SecondNetwork::RewardModel(it))) => {
                    it.outputs(examples)
                }
                (Network::Opponent, Some(SecondNetwork::Opponent(it))) => it.logits_of(examples),
                _ => {
                    return Ok(Err(Status::invalid_argument(
                        "the run has no reward model or opponent",
                    )));
                }
            };
            return Ok(Ok(Logits { version: 0, rows }));
        };
        let policy = match self.checkpoints.iter().position(|(kept, ..)| kept == model) {
            Some(at) => self.checkpoints.remove(at).1,
            None => match self.read(model).map(|file| trained.load(&file)) {
                Ok(Ok(policy)) => policy,
                Ok(Err(error @ Error::Class(_))) => return Err(error),
                Ok(Err(damage)) => return Ok(Err(Status::data_loss(damage.to_string()))),
                Err(status) => return Ok(Err(status)),
            },
        };
        let rows = policy.logits_of(examples)?;
        self.checkpoints.insert(0, (model.clone(), policy, Instant::now()));
        let recent =
            self.checkpoints.partition_point(|(.., used)| used.elapsed() < CHECKPOINT_IDLE);
        self.checkpoints.truncate(recent.clamp(MIN_CHECKPOINTS, MAX_CHECKPOINTS));
        Ok(Ok(Logits { version: model.step, rows }))
    }

    fn read(&self, model: &wire::Model) -> Result<Vec<u8>, Status> {
        let file = read_checkpoint(&self.run, model.step)?;
        if outply_run::store::sha256(&file) != model.sha256 {
            return Err(Status::aborted(format!("checkpoint {} has been replaced", model.step)));
        }
        Ok(file)
    }
}

/// A checkpoint's model file.
pub fn read_checkpoint(run: &Run, step: u64) -> Result<Vec<u8>, Status> {
    let files = run.checkpoint(step);
    files.manifest().and_then(|manifest| files.model(&manifest)).map_err(|error| {
        if files.0.exists() {
            Status::data_loss(error.to_string())
        } else {
            Status::not_found(format!("there is no checkpoint at step {step}"))
        }
    })
}

/// Gives all actors' positions to the present weights as one batch.
fn answer_together(
    mut requests: Vec<InferenceRequest>,
    trained: &dyn network::Network,
    step: u64,
    meter: &mut Meter,
) -> Result<(), Error> {
    if requests.is_empty() {
        return Ok(());
    }
    let counts: Vec<_> = requests.iter().map(|request| request.examples.len()).collect();
    let all: Vec<_> = requests.iter_mut().flat_map(|request| request.examples.drain(..)).collect();
    meter.add("served_batch_positions", all.len() as f64);
    let mut rows = trained.logits_of(&all)?.into_iter();
    for (request, count) in requests.into_iter().zip(counts) {
        let rows = rows.by_ref().take(count).collect();
        let _ = request.reply.send(Ok(Logits { version: step, rows }));
    }
    Ok(())
}
