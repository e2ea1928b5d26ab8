//! The network that is being trained, with its optimiser and its reference: a built-in design, or a user's class.

mod built_in;
mod class;
mod optimizer;

use std::any::Any;

use outply_model::{Example, Policy, Predictions, Weights};
use outply_run::Error;
use tch::Tensor;

pub use self::built_in::BuiltIn;
pub use self::class::UsersClass;

/// Some examples, as the network that encoded them reads them.
pub type Encoded = Box<dyn Any>;

/// A learning rate, as a `share` of its stage's `peak`.
#[derive(Clone, Copy)]
pub struct Rate {
    pub peak: f64,
    pub share: f64,
}

impl Rate {
    pub fn constant(peak: f64) -> Self {
        Self { peak, share: 1.0 }
    }

    pub fn now(self) -> f64 {
        self.peak * self.share
    }
}

/// It turns examples into logits, takes the gradient of those logits, steps, and saves and loads named tensors.
pub trait Network {
    /// Where and how it runs, for people to read.
    fn describe(&self) -> String;

    fn parameter_count(&self) -> u64;

    /// Examples in one backward pass. A larger step sums the gradients of several, so its memory is the same.
    fn pass_size(&self) -> usize;

    /// Whether it computes apart from the training thread, which can then make the next batch meanwhile.
    fn is_asynchronous(&self) -> bool;

    fn encode(&self, examples: &[Example]) -> Encoded;

    /// Its outputs, with no gradient.
    fn forward(&self, inputs: &Encoded) -> Result<Predictions, Error>;

    /// The reference's logits, if there is a reference yet.
    fn reference_logits(&self, inputs: &Encoded) -> Result<Option<Tensor>, Error>;

    /// For each example, a logit for each of its moves.
    fn logits_of(&self, examples: &[Example]) -> Result<Vec<Vec<f32>>, Error>;

    /// Adds the gradient of a scalar, which `loss` computes from the outputs.
    fn add_gradient(
        &mut self,
        inputs: &Encoded,
        loss: Box<dyn FnOnce(Predictions) -> Tensor + '_>,
    ) -> Result<(), Error>;

    /// Takes a step, unless the loss or the summed gradient is not finite, and begins a new sum. `accept` is shown
    /// the gradient's norm, and gives it back as a number if all is finite.
    fn step(
        &mut self,
        rate: Rate,
        accept: Box<dyn FnOnce(Tensor) -> Option<f64> + '_>,
    ) -> Result<(), Error>;

    /// Makes the present weights the reference, and starts the optimiser afresh.
    fn freeze(&mut self) -> Result<(), Error>;

    /// Makes one of the run's model files the reference.
    fn restore_reference(&mut self, file: &[u8]) -> Result<(), Error>;

    /// One of the run's model files, ready to play.
    fn load(&self, file: &[u8]) -> Result<Policy, Error>;

    /// A copy of the present weights in the host's memory, if actors could run them.
    fn weights(&self) -> Option<Weights>;

    fn model_file(&self, step: u64) -> Result<Vec<u8>, Error>;

    fn optimizer_file(&self) -> Result<Vec<u8>, Error>;

    fn restore_optimizer(&mut self, file: &[u8]) -> Result<(), Error>;
}

fn own<T: 'static>(inputs: &Encoded) -> &T {
    inputs.downcast_ref().expect("a network is given only what it has encoded")
}
