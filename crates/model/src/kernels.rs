//! Running a design's vector kernels, on as many threads as `use_threads` has allowed.

use crate::example::Example;
use crate::layout::Layout;
use crate::parallel::{in_parallel, in_shards};
use crate::seam::{Pass, Shard};

/// The inputs of consecutive parts of `examples`, one part for each thread.
pub fn encode(layout: Layout, examples: &[Example]) -> Vec<Box<dyn Shard>> {
    let kernels = layout.kernels().expect("the design has kernels");
    in_shards(examples, |shard| kernels(layout.shape, shard))
}

/// The forward pass of each shard of a batch.
pub struct Passes<'a> {
    layout: Layout,
    passes: Vec<Box<dyn Pass + 'a>>,
}

impl<'a> Passes<'a> {
    /// Runs each shard on a thread of its own.
    pub fn forward(layout: Layout, parameters: &'a [f32], shards: &'a [Box<dyn Shard>]) -> Self {
        let passes = in_parallel(shards.iter(), |shard| {
            let mut rest = parameters;
            shard.forward(layout.slices(|length| rest.split_off(..length)))
        });
        Self { layout, passes }
    }

    /// The outputs of all examples, one after another.
    pub fn outputs(&self) -> impl Iterator<Item = f32> {
        self.passes.iter().flat_map(|pass| pass.outputs()).copied()
    }

    /// Adds the gradient of the parameters to `gradients`, a vector for each shard, given that of each output.
    pub fn backward<'g>(
        &self,
        mut slopes: impl Iterator<Item = f32>,
        gradients: impl Iterator<Item = &'g mut [f32]>,
    ) {
        let jobs = self.passes.iter().zip(gradients).map(|(pass, mut rest)| {
            let slopes: Vec<f32> = slopes.by_ref().take(pass.outputs().len()).collect();
            (pass, slopes, self.layout.slices(|length| rest.split_off_mut(..length)))
        });
        in_parallel(jobs, |(pass, slopes, gradient)| pass.backward(&slopes, gradient));
    }
}
