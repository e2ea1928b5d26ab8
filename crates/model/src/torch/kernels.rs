//! The vector kernels on tensors, and on as many threads as libtorch is given.

use tch::{Device, Kind, Tensor};

use crate::parallel::{in_parallel, threads};
use crate::seam::{Pass, Shard};
use crate::sparse::{AdamW, InstructionSet};
use crate::{Layout, kernels};

/// The length of each thread's part of a vector of parameters.
fn part_length(total: usize) -> usize {
    total.div_ceil(threads()).next_multiple_of(crate::sparse::BLOCK)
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
pub fn values(tensor: &Tensor) -> &[f32] {
    // SAFETY: the tensor holds that many contiguous numbers for as long as it lives. Nothing writes to them
    // while the slice is held: a `Policy` owns its parameters or borrows a `Trainable`'s, and the other slices
    // end with the call that made them.
    unsafe { std::slice::from_raw_parts(address(tensor), tensor.numel()) }
}

#[allow(unsafe_code)]
fn values_mut(tensor: &mut Tensor) -> &mut [f32] {
    // SAFETY: as in `values`. `Trainable` owns its gradients, and `adamw` checks that its tensors lie apart.
    unsafe { std::slice::from_raw_parts_mut(address(tensor), tensor.numel()) }
}

/// The forward pass of each shard of a batch.
pub struct Passes<'a> {
    layout: Layout,
    passes: Vec<Box<dyn Pass + 'a>>,
}

impl<'a> Passes<'a> {
    pub fn forward(layout: Layout, parameters: &'a Tensor, shards: &'a [Box<dyn Shard>]) -> Self {
        Self { layout, passes: kernels::forward(layout, values(parameters), shards) }
    }

    /// The outputs of all examples, one after another.
    pub fn outputs(&self) -> impl Iterator<Item = f32> {
        self.passes.iter().flat_map(|pass| pass.outputs()).copied()
    }

    /// Adds the gradient of the parameters to `gradients`, given that of each output. Each thread has a
    /// vector of its own there, and more are added as needed.
    pub fn backward(&self, mut slopes: impl Iterator<Item = f32>, gradients: &mut Vec<Tensor>) {
        while gradients.len() < self.passes.len() {
            gradients.push(gradients[0].zeros_like());
        }
        let jobs = self.passes.iter().zip(gradients).map(|(pass, gradient)| {
            let slopes: Vec<f32> = slopes.by_ref().take(pass.outputs().len()).collect();
            let mut rest = values_mut(gradient);
            (pass, slopes, self.layout.slices(|length| rest.split_off_mut(..length)))
        });
        in_parallel(jobs, |(pass, slopes, gradient)| pass.backward(&slopes, gradient));
    }
}

/// The norm of a vector of parameters.
pub fn norm(vector: &Tensor) -> f64 {
    let parts = values(vector).chunks(part_length(vector.numel()));
    let squares =
        in_parallel(parts, |part| crate::sparse::sum_of_squares(part, InstructionSet::best()));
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
