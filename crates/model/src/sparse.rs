//! The sparse design's features and logits, which need no tensors.

use outply_sparse::{Activations, Features, InstructionSet, Network};

use crate::parallel::{in_parallel, threads};
use crate::{Example, Layout};

/// Positions in one forward pass on a CPU. More would push the activations out of its cache.
pub const CPU_BATCH: usize = 32;
/// Fewer examples than this are not worth handing to another thread.
const MIN_SHARD: usize = 16;

/// The features of consecutive parts of `examples`, one part for each thread.
pub fn features(examples: &[Example]) -> Vec<Features> {
    in_parallel(examples.chunks(examples.len().div_ceil(threads()).max(MIN_SHARD)), |shard| {
        let mut features = Features::default();
        shard.iter().for_each(|example| example.add_to(&mut features));
        features
    })
}

pub fn network(layout: Layout, parameters: &[f32]) -> Network<'_> {
    Network::new(layout.architecture.width as usize, parameters, InstructionSet::best())
}

/// Runs each part of [`features`] on a thread of its own.
pub fn forward(network: &Network, shards: &[Features]) -> Vec<Activations> {
    in_parallel(shards.iter(), |features| {
        let mut activations = Activations::default();
        network.forward(features, &mut activations);
        activations
    })
}

/// For each example, its outputs.
pub fn logits(network: &Network, batch: &[Example]) -> Vec<Vec<f32>> {
    let shards = forward(network, &features(batch));
    let mut all = shards.iter().flat_map(Activations::logits).copied();
    batch.iter().map(|each| all.by_ref().take(each.outputs()).collect()).collect()
}
