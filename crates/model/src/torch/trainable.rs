//! Weights that are being trained, on either backend.

use tch::Tensor;

use crate::torch::kernels::Pass;
use crate::torch::transfer::{copy_to, copy_to_host};
use crate::{Compute, Inputs, Layout, Network, Weights};

/// A network's parameters, and the gradient that has been summed for them.
///
/// A loss is always a libtorch function of the network's outputs. Below the outputs, the gradient comes
/// from the vector kernels where [`Compute::uses_kernels`], and from libtorch elsewhere.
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

    /// See [`Network::forward`]. No gradient is kept.
    pub fn forward(&self, inputs: &Inputs) -> Tensor {
        if self.compute.uses_kernels(self.layout) {
            return Pass::forward(self.layout, &self.parameters, inputs).padded_outputs();
        }
        Network::with_layout(self.layout, &self.parameters, self.compute).forward(inputs)
    }

    /// Adds the gradient of a scalar, which `loss` computes from the network's outputs.
    pub fn add_gradient(&mut self, inputs: &Inputs, loss: impl FnOnce(Tensor) -> Tensor) {
        if self.compute.uses_kernels(self.layout) {
            let pass = Pass::forward(self.layout, &self.parameters, inputs);
            let outputs = pass.padded_outputs().set_requires_grad(true);
            loss(outputs.shallow_clone()).backward();
            return pass.backward(&outputs.grad(), &mut self.gradients);
        }
        let tracked = self.parameters.detach().set_requires_grad(true);
        loss(Network::with_layout(self.layout, &tracked, self.compute).forward(inputs)).backward();
        self.gradients[0] += tracked.grad();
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

/// AdamW as a vector kernel, for an optimiser whose tensors are on a CPU.
#[doc(hidden)]
pub mod fused {
    pub use outply_sparse::AdamW;

    pub use crate::torch::kernels::{adamw, norm};
}
