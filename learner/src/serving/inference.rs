//! Checking a worker's positions, and queueing them for the training thread.

use std::sync::Arc;

use crossbeam_channel::Sender;
use outply_chess::MoveIndex;
use outply_model::Example;
use outply_proto::wire::inference_request;
use outply_proto::{Logits, MAX_GROUP, MAX_QUERIES, wire};
use tokio::sync::{Semaphore, oneshot};
use tonic::{Request, Response, Status};

use super::refuse;
use crate::training::inference::{InferenceRequest, Network};

/// The moves that may wait for a logit: about 60,000 positions with the legal mask, and 40 MB. A request
/// that finds no room waits for it. How many a worker sends is bounded by its rollout requests, or its threads.
const QUEUED_MOVES: usize = 1 << 21;
/// About the mean number of legal moves.
const MOVES: usize = 32;

pub struct Service {
    queue: Sender<InferenceRequest>,
    room: Arc<Semaphore>,
}

impl Service {
    pub fn new(queue: Sender<InferenceRequest>) -> Self {
        Self { queue, room: Arc::new(Semaphore::new(QUEUED_MOVES)) }
    }
}

#[tonic::async_trait]
impl wire::inference_server::Inference for Service {
    /// If the worker goes, tonic drops this future, and the training thread then skips the request.
    async fn infer(
        &self,
        request: Request<wire::InferenceRequest>,
    ) -> Result<Response<wire::InferenceReply>, Status> {
        let wire::InferenceRequest { network, queries } = request.into_inner();
        let network = match network.ok_or_else(|| bad("a request names no network"))? {
            inference_request::Network::Policy(_) => Network::Policy,
            inference_request::Network::RewardModel(_) => Network::RewardModel,
            inference_request::Network::Opponent(_) => Network::Opponent,
            inference_request::Network::Checkpoint(model) => Network::Checkpoint(model),
        };
        if queries.len() > MAX_QUERIES || queries.iter().any(|it| it.moves.len() > MAX_GROUP) {
            let limit = format!("{MAX_QUERIES} positions, each with {MAX_GROUP} moves listed");
            return Err(bad(&format!("a request may have at most {limit}")));
        }
        let size = |query: &wire::Query| match query.unmasked {
            true => MoveIndex::COUNT,
            false => query.moves.len().max(MOVES),
        };
        let size = queries.iter().map(size).sum::<usize>() as u32;
        let room = self.room.clone().acquire_many_owned(size).await.map_err(|_| ending())?;

        let parts = queries.iter().map(|query| examples(query, &network));
        let parts: Option<Vec<_>> = parts.collect();
        let parts = parts.ok_or_else(|| bad("a position cannot arise, or a move is not legal"))?;
        let counts: Vec<_> = parts.iter().map(Vec::len).collect();
        let (examples, (reply, answer)) =
            (parts.into_iter().flatten().collect(), oneshot::channel());
        let request = InferenceRequest { network, examples, reply, _room: room };
        self.queue.send(request).map_err(|_| ending())?;

        let Logits { version, rows } = answer.await.map_err(|_| ending())??;
        let mut outputs = rows.into_iter();
        let row = |count| wire::Logits { logits: outputs.by_ref().take(count).flatten().collect() };
        let rows = counts.into_iter().map(row).collect();
        Ok(Response::new(wire::InferenceReply { version, rows }))
    }
}

/// What a network is shown for a query: a policy one example, and a reward model one for each move.
fn examples(query: &wire::Query, network: &Network) -> Option<Vec<Example>> {
    let game = query.position.as_ref()?.game().ok()?;
    if *network == Network::RewardModel {
        let after = |&index| Some(Example::after(&game, game.legal_move(MoveIndex::new(index)?)?));
        return query.moves.iter().map(after).collect();
    }
    query.moves.is_empty().then(|| vec![Example::of_policy(&game, !query.unmasked)])
}

fn bad(why: &str) -> Status {
    refuse("message", Status::invalid_argument(why))
}

fn ending() -> Status {
    Status::unavailable("the learner is ending")
}
