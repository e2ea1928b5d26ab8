//! The network on vector kernels.

use crate::sparse::{Activations, Features, Head, InstructionSet, Network, Parts};

use super::HEADS;
use crate::seam::{Pass, Shard, Slices};

fn parts<T>(mut slices: Slices<T>) -> Parts<T> {
    let mut take = |prefix: &str, name: &str| slices.remove(&format!("{prefix}{name}"));
    let [table, hidden_weight, hidden_bias] = ["table", "hidden.weight", "hidden.bias"]
        .map(|name| take("", name).expect("every version has it"));
    let head =
        |prefix| Some(Head { linear: take(prefix, "linear")?, output: take(prefix, "output")? });
    Parts { table, hidden_weight, hidden_bias, heads: HEADS.into_iter().filter_map(head).collect() }
}

struct Computed<'a> {
    network: Network<'a>,
    features: &'a Features,
    activations: Activations,
}

impl Shard for Features {
    fn forward<'a>(&'a self, parameters: Slices<&'a [f32]>) -> Box<dyn Pass + 'a> {
        let network = Network::new(parts(parameters), InstructionSet::best());
        Box::new(Computed { activations: network.forward(self), network, features: self })
    }
}

impl Pass for Computed<'_> {
    fn outputs(&self) -> &[f32] {
        self.activations.outputs()
    }

    fn backward(&self, slopes: &[f32], gradient: Slices<&mut [f32]>) {
        self.network.backward(self.features, &self.activations, slopes, parts(gradient));
    }
}
