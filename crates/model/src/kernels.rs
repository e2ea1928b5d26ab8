//! Running a design's vector kernels, on as many threads as `use_threads` has allowed.

use crate::example::Example;
use crate::layout::Layout;
use crate::parallel::{in_parallel, in_shards};
use crate::seam::{Pass, Shard};

/// Positions in one forward pass on a CPU. More would push the activations out of its cache.
pub const CPU_BATCH: usize = 32;

/// The inputs of consecutive parts of `examples`, one part for each thread.
pub fn encode(layout: Layout, examples: &[Example]) -> Vec<Box<dyn Shard>> {
    let kernels = layout.kernels().expect("the design has kernels");
    in_shards(examples, |shard| kernels(layout.shape, shard))
}

/// Runs each shard on a thread of its own.
pub fn forward<'a>(
    layout: Layout,
    parameters: &'a [f32],
    shards: &'a [Box<dyn Shard>],
) -> Vec<Box<dyn Pass + 'a>> {
    in_parallel(shards.iter(), |shard| {
        let mut rest = parameters;
        shard.forward(layout.slices(|length| rest.split_off(..length)))
    })
}

/// For each example, its outputs, without any values.
pub fn outputs(layout: Layout, parameters: &[f32], examples: &[Example]) -> Vec<Vec<f32>> {
    let shards = encode(layout, examples);
    let passes = forward(layout, parameters, &shards);
    let mut all = passes.iter().flat_map(|pass| pass.outputs()).copied().step_by(layout.channels());
    examples.iter().map(|each| all.by_ref().take(each.outputs()).collect()).collect()
}
