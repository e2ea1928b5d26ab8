//! Weights that are being trained, on either backend.

use tch::Tensor;

use crate::inputs::{Encoding, Inputs, Predictions};
use crate::kernels::Passes;
use crate::tensors::{Parameters, copy_to, copy_to_host, values, values_mut};
use crate::{Compute, Example, Frozen, Layout, Weights};

/// A network's parameters, and the gradient that has been summed for them.
///
/// A loss is always a libtorch function of the network's outputs. Below the outputs, the gradient comes
/// from the vector kernels where [`Layout::uses_kernels`], and from libtorch elsewhere.
pub struct Trainable {
    layout: Layout,
    compute: Compute,
    parameters: Tensor,
    /// The gradient is their sum. The kernels use one for each thread.
    gradients: Vec<Tensor>,
}

impl Trainable {
    /// Copies weights to a device.
    pub fn new(weights: &Weights, compute: Compute) -> Self {
        let parameters = copy_to(weights.parameters(), compute.device());
        Self {
            layout: weights.layout(),
            compute,
            gradients: vec![parameters.zeros_like()],
            parameters,
        }
    }

    /// A copy of the present weights.
    pub fn weights(&self) -> Weights {
        Weights::new(self.layout, &self.parameters.copy())
    }

    /// A copy of the present weights in the host's memory.
    pub fn snapshot(&self) -> Weights {
        Weights::new(self.layout, &copy_to_host(&self.parameters))
    }

    /// The present weights to read. They must be dropped before they next change.
    fn frozen(&self) -> Frozen {
        Frozen::over(self.layout, self.parameters.shallow_clone(), self.compute)
    }

    /// See [`Frozen::forward`].
    pub fn forward(&self, inputs: &Inputs) -> Predictions {
        self.frozen().forward(inputs)
    }

    /// See [`Frozen::logits_of`].
    pub fn logits_of(&self, examples: &[Example]) -> Vec<Vec<f32>> {
        self.frozen().logits_of(examples)
    }

    /// Adds the gradient of a scalar, which `loss` computes from the network's outputs.
    pub fn add_gradient(&mut self, inputs: &Inputs, loss: impl FnOnce(Predictions) -> Tensor) {
        match &inputs.encoding {
            Encoding::Kernels(shards) => {
                let passes = Passes::forward(self.layout, values(&self.parameters), shards);
                let outputs = inputs.padded(passes.outputs()).set_requires_grad(true);
                loss(Predictions::of(&outputs)).backward();
                let padded = outputs.grad().contiguous();
                let slopes = values(&padded);
                while self.gradients.len() < shards.len() {
                    self.gradients.push(self.parameters.zeros_like());
                }
                let gradients = self.gradients.iter_mut().map(values_mut);
                passes.backward(inputs.places().map(|at| slopes[at]), gradients);
            }
            Encoding::Libtorch(forward) => {
                let tracked = self.parameters.detach().set_requires_grad(true);
                let views =
                    Parameters::new(&self.layout.parameters(), &tracked, self.compute.kind());
                loss(Predictions::of(&inputs.forward(forward, &views))).backward();
                self.gradients[0] += tracked.grad();
            }
        }
    }

    /// The gradient of predicting an example's first move: numbers by which two devices can be compared.
    pub fn sample_gradient(mut self, example: Example) -> Vec<f32> {
        let inputs = Inputs::new(&[example], self.layout, self.compute);
        self.add_gradient(&inputs, |given| -given.logits.log_softmax(-1, None).get(0).get(0));
        self.take_gradient(|_, gradient| crate::download(gradient))
    }

    /// Hands the summed gradient to `update`, which may change the parameters, and begins a new sum.
    pub fn take_gradient<T>(&mut self, update: impl FnOnce(&mut Tensor, &Tensor) -> T) -> T {
        let (total, others) = self.gradients.split_first_mut().expect("there is always one");
        others.iter().for_each(|other| *total += other);
        let result = update(&mut self.parameters, total);
        self.gradients.iter_mut().for_each(|gradient| drop(gradient.zero_()));
        result
    }
}
