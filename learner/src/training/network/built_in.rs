//! A network of a built-in design, in this process.

use outply_model::{
    Compute, Example, Frozen, Head, Inputs, Layout, Policy, Predictions, Trainable, Weights,
};
use outply_run::{Error, config};
use tch::Tensor;

use super::optimizer::Optimizer;
use super::{Encoded, Network, Rate, own};

const CPU_PASS: usize = 64;
const GPU_PASS: usize = 1024;
/// For a network that has vector kernels, whose activations are few.
const SMALL_NETWORK_PASS: usize = 4096;

pub struct BuiltIn {
    layout: Layout,
    compute: Compute,
    settings: config::Optimizer,
    trained: Trainable,
    optimizer: Optimizer,
    reference: Option<Frozen>,
}

impl BuiltIn {
    pub fn new(settings: &config::Optimizer, weights: &Weights, compute: Compute) -> Self {
        Self {
            layout: weights.layout(),
            compute,
            settings: settings.clone(),
            trained: Trainable::new(weights, compute),
            optimizer: Optimizer::new(settings, weights.layout(), compute),
            reference: None,
        }
    }
}

impl Network for BuiltIn {
    fn describe(&self) -> String {
        self.layout.describe_on(self.compute)
    }

    fn parameter_count(&self) -> u64 {
        self.layout.parameter_count()
    }

    fn pass_size(&self) -> usize {
        match (self.layout.has_kernels(), self.compute.has_gpu_paths()) {
            (true, _) => SMALL_NETWORK_PASS,
            (false, true) => GPU_PASS,
            (false, false) => CPU_PASS,
        }
    }

    fn is_asynchronous(&self) -> bool {
        self.compute.has_gpu_paths()
    }

    fn encode(&self, examples: &[Example]) -> Encoded {
        Box::new(Inputs::new(examples, self.layout, self.compute))
    }

    fn forward(&self, inputs: &Encoded) -> Result<Predictions, Error> {
        Ok(self.trained.forward(own(inputs)))
    }

    fn reference_logits(&self, inputs: &Encoded) -> Result<Option<Tensor>, Error> {
        Ok(self.reference.as_ref().map(|reference| reference.forward(own(inputs)).logits))
    }

    fn logits_of(&self, examples: &[Example]) -> Result<Vec<Vec<f32>>, Error> {
        Ok(self.trained.logits_of(examples))
    }

    fn add_gradient(
        &mut self,
        inputs: &Encoded,
        loss: Box<dyn FnOnce(Predictions) -> Tensor + '_>,
    ) -> Result<(), Error> {
        self.trained.add_gradient(own(inputs), loss);
        Ok(())
    }

    fn step(
        &mut self,
        rate: Rate,
        accept: Box<dyn FnOnce(Tensor) -> Option<f64> + '_>,
    ) -> Result<(), Error> {
        self.trained.take_gradient(|parameters, gradient| {
            if let Some(norm) = accept(self.optimizer.norm(gradient)) {
                self.optimizer.step(parameters, gradient, norm, rate.now());
            }
        });
        Ok(())
    }

    fn freeze(&mut self) -> Result<(), Error> {
        self.reference = Some(self.trained.weights().on(self.compute));
        self.optimizer = Optimizer::new(&self.settings, self.layout, self.compute);
        Ok(())
    }

    fn restore_reference(&mut self, file: &[u8]) -> Result<(), Error> {
        self.reference = Some(Frozen::from_safetensors(file, Head::Moves, self.compute)?);
        Ok(())
    }

    fn load(&self, file: &[u8]) -> Result<Policy, Error> {
        Ok(Policy::from_safetensors(file, self.compute)?)
    }

    fn weights(&self) -> Option<Weights> {
        Some(self.trained.snapshot())
    }

    fn model_file(&self, step: u64) -> Result<Vec<u8>, Error> {
        Ok(self.trained.snapshot().to_safetensors(step))
    }

    fn optimizer_file(&self) -> Result<Vec<u8>, Error> {
        Ok(self.optimizer.to_safetensors())
    }

    fn restore_optimizer(&mut self, file: &[u8]) -> Result<(), Error> {
        Ok(self.optimizer.restore(file)?)
    }
}
