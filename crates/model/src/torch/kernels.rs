//! The vector kernels of `outply_sparse`, on tensors and on as many threads as libtorch is given.

use outply_sparse::{Activations, AdamW, InstructionSet, Network};
use tch::{Device, Kind, Tensor};

use crate::parallel::{in_parallel, threads};
use crate::{Inputs, Layout, PADDING_LOGIT, sparse, upload};

/// The length of each thread's part of a vector of parameters.
fn part_length(total: usize) -> usize {
    total.div_ceil(threads()).next_multiple_of(outply_sparse::BLOCK)
}

fn address(tensor: &Tensor) -> *mut f32 {
    let is_plain = tensor.device() == Device::Cpu && tensor.kind() == Kind::Float;
    assert!(
        is_plain && tensor.is_contiguous() && tensor.numel() > 0,
        "{tensor:?} is no fp32 vector"
    );
    tensor.data_ptr().cast()
}

#[allow(unsafe_code)]
fn values(tensor: &Tensor) -> &[f32] {
    // SAFETY: the tensor holds that many contiguous numbers for as long as it lives. Nothing writes to them
    // while the slice is held: `Policy` and `Trainable` own copies of their parameters, and the other slices
    // end with the call that made them.
    unsafe { std::slice::from_raw_parts(address(tensor), tensor.numel()) }
}

#[allow(unsafe_code)]
fn values_mut(tensor: &mut Tensor) -> &mut [f32] {
    // SAFETY: as in `values`. `Trainable` owns its gradients, and `adamw` checks that its tensors lie apart.
    unsafe { std::slice::from_raw_parts_mut(address(tensor), tensor.numel()) }
}

pub fn network(layout: Layout, parameters: &Tensor) -> Network<'_> {
    sparse::network(layout, values(parameters))
}

/// A forward pass, and what its backward pass needs.
pub struct Pass<'a> {
    network: Network<'a>,
    inputs: &'a Inputs,
    shards: Vec<Activations>,
}

impl<'a> Pass<'a> {
    pub fn forward(layout: Layout, parameters: &'a Tensor, inputs: &'a Inputs) -> Self {
        let network = network(layout, parameters);
        let shards = sparse::forward(&network, inputs.features());
        Self { network, inputs, shards }
    }

    /// The outputs of all examples, one after another.
    fn outputs(&self) -> impl Iterator<Item = f32> {
        self.shards.iter().flat_map(Activations::logits).copied()
    }

    /// As [`crate::Network::forward`] gives them.
    pub fn padded_outputs(&self) -> Tensor {
        let [rows, columns] = self.inputs.shape();
        let mut padded = vec![PADDING_LOGIT as f32; (rows * columns) as usize];
        self.inputs.places().zip(self.outputs()).for_each(|(place, output)| padded[place] = output);
        upload(&padded, Device::Cpu).view([rows, columns])
    }

    /// Adds the gradient of the parameters to `gradients`, given that of the padded outputs. Each thread
    /// has a vector of its own there, and more are added as needed.
    pub fn backward(&self, padded_slopes: &Tensor, gradients: &mut Vec<Tensor>) {
        while gradients.len() < self.shards.len() {
            gradients.push(gradients[0].zeros_like());
        }
        let padded_slopes = padded_slopes.contiguous();
        let padded_slopes = values(&padded_slopes);
        let mut slopes = self.inputs.places().map(|place| padded_slopes[place]);
        let shards = self.inputs.features().iter().zip(&self.shards).zip(gradients);
        let jobs = shards.map(|((features, activations), gradient)| {
            let slopes: Vec<f32> = slopes.by_ref().take(features.move_count()).collect();
            (features, activations, slopes, values_mut(gradient))
        });
        let network = &self.network;
        in_parallel(jobs, |(features, activations, slopes, gradient)| {
            network.backward(features, activations, &slopes, gradient);
        });
    }
}

/// The norm of a vector of parameters.
pub fn norm(vector: &Tensor) -> f64 {
    let parts = values(vector).chunks(part_length(vector.numel()));
    let squares =
        in_parallel(parts, |part| outply_sparse::sum_of_squares(part, InstructionSet::best()));
    squares.into_iter().sum::<f64>().sqrt()
}

/// Takes a step of AdamW.
pub fn adamw(step: &AdamW, parameters: &mut Tensor, moments: &mut [Tensor; 2], gradient: &Tensor) {
    let mut spans =
        [&*parameters, &moments[0], &moments[1], gradient].map(|each| values(each).as_ptr_range());
    spans.sort_by_key(|span| span.start);
    assert!(spans.is_sorted_by(|a, b| a.end <= b.start), "the optimiser's tensors overlap");
    let length = part_length(gradient.numel());
    let [first, second] = moments.each_mut().map(|moment| values_mut(moment).chunks_mut(length));
    let parts = values_mut(parameters).chunks_mut(length).zip(values(gradient).chunks(length));
    in_parallel(parts.zip(first.zip(second)), |((parameters, gradient), (first, second))| {
        step.step(parameters, [first, second], gradient, InstructionSet::best());
    });
}
