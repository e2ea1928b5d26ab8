//! A network that is ready to play, whether it is built in or a user's class.

use std::sync::Arc;

use outply_chess::Game;

use crate::python::{Class, ClassError, Host, Instance, TIMEOUT_SECONDS};
use crate::{Compute, Example, Frozen, Head, ModelError, ModelInfo};

/// A network that gives moves their logits. Only a user's class can fail to.
pub enum Policy {
    /// One of the designs, in this process.
    BuiltIn(Frozen),
    /// A user's class, in a Python process.
    Class(Arc<Instance>),
}

impl Policy {
    /// Reads the model file of a built-in design.
    pub fn from_safetensors(bytes: &[u8], compute: Compute) -> Result<Self, ModelError> {
        Frozen::from_safetensors(bytes, Head::Moves, compute).map(Self::BuiltIn)
    }

    /// Reads any model file. That of a class is played by the one of `classes` that is most like it.
    pub fn open(bytes: &[u8], compute: Compute, classes: &[Class]) -> Result<Self, ModelError> {
        let trained = ModelInfo::header(bytes)?.class;
        let likeness = |class: &&Class| {
            trained.as_ref().map(|it| (class.name == it.name, class.sha256 == it.sha256))
        };
        let Some((class, trained)) = classes.iter().max_by_key(likeness).zip(trained.as_ref())
        else {
            return Self::from_safetensors(bytes, compute);
        };
        class.compare(trained);
        let host = Host::start(class.clone(), compute, TIMEOUT_SECONDS)?;
        Ok(Self::Class(host.build(trained, bytes, false)?.into()))
    }

    /// The same policy for another thread, with the same weights in memory.
    pub fn duplicate(&self) -> Self {
        match self {
            Self::BuiltIn(network) => Self::BuiltIn(network.duplicate()),
            Self::Class(instance) => Self::Class(instance.clone()),
        }
    }

    /// For each game, a logit for each of its legal moves.
    pub fn logits(&self, games: &[&Game]) -> Result<Vec<Vec<f32>>, ClassError> {
        self.logits_of(&games.iter().map(|game| Example::legal(game)).collect::<Vec<_>>())
    }

    /// For each example, a logit for each of its moves.
    pub fn logits_of(&self, examples: &[Example]) -> Result<Vec<Vec<f32>>, ClassError> {
        match self {
            Self::BuiltIn(network) => Ok(network.logits_of(examples)),
            Self::Class(instance) => instance.logits_of(examples),
        }
    }

    /// Its value head's score of each legal move, if it has one.
    pub fn centipawns(&self, game: &Game) -> Option<Vec<f32>> {
        let Self::BuiltIn(network) = self else { return None };
        network.centipawns(Example::legal(game))
    }

    /// The most positions in one forward pass.
    pub fn batch_size(&self) -> usize {
        match self {
            Self::BuiltIn(network) => network.batch_size(),
            Self::Class(instance) => instance.batch_size(),
        }
    }

    /// Its first failure on any thread, if it has had one.
    pub fn check(&self) -> Result<(), ClassError> {
        match self {
            Self::BuiltIn(_) => Ok(()),
            Self::Class(instance) => instance.host().check(),
        }
    }
}
