//! The network of a player: one in this process, or a checkpoint that the learner serves.

use std::sync::{Arc, Mutex};

use outply_chess::Game;
use outply_model::Policy;
use outply_model::python::ClassError;
use outply_proto::wire::inference_request;
use outply_proto::{Inference, MAX_QUERIES, Moves, wire};
use tonic::Status;

pub enum Network {
    Local(Box<Policy>),
    Served(Served, wire::Model),
}

/// The learner's networks, for one job. Once a request has failed, the job's result is void.
#[derive(Clone)]
pub struct Served {
    learner: Inference,
    failure: Arc<Mutex<Option<Status>>>,
}

impl Served {
    pub fn new(learner: Inference) -> Self {
        Self { learner, failure: Arc::default() }
    }

    /// The first failure, if there has been one.
    pub fn check(&self) -> Result<(), Status> {
        self.failure.lock().expect("nothing panics with the lock").clone().map_or(Ok(()), Err)
    }

    fn logits(&self, model: &wire::Model, games: &[&Game]) -> Option<Vec<Vec<f32>>> {
        self.check().ok()?;
        let positions: Vec<_> = games.iter().map(|&game| (game, Moves::Legal)).collect();
        let network = inference_request::Network::Checkpoint(model.clone());
        let note =
            |status| *self.failure.lock().expect("nothing panics with the lock") = Some(status);
        self.learner.outputs(&network, &positions).map_err(note).ok()
    }
}

impl Network {
    /// The same network, for another thread.
    pub fn duplicate(&self) -> Self {
        match self {
            Self::Local(policy) => Self::Local(Box::new(policy.duplicate())),
            Self::Served(served, model) => Self::Served(served.clone(), model.clone()),
        }
    }

    /// The failure of a class in this process, if there has been one.
    pub fn check(&self) -> Result<(), ClassError> {
        if let Self::Local(policy) = self { policy.check() } else { Ok(()) }
    }

    /// The most positions in one forward pass.
    pub fn batch_size(&self) -> usize {
        match self {
            Self::Local(policy) => policy.batch_size(),
            Self::Served(..) => MAX_QUERIES,
        }
    }

    /// For each game, a logit for each of its legal moves. `None` if the learner did not answer, or a class
    /// failed.
    pub fn logits(&self, games: &[&Game]) -> Option<Vec<Vec<f32>>> {
        match self {
            Self::Local(policy) => policy.logits(games).ok(),
            Self::Served(served, model) => served.logits(model, games),
        }
    }
}
