//! What a design must give. docs/extending.md has an example.
//!
//! Every design runs on libtorch. One may also have vector kernels, which compute the same network on a
//! CPU faster, and in a build without libtorch.

use std::collections::HashMap;

#[cfg(feature = "libtorch")]
use tch::Tensor;

use crate::architecture::{Architecture, Shape, Size};
use crate::example::Example;
use crate::parameter::Parameter;
#[cfg(feature = "libtorch")]
use crate::{Compute, tensors::Parameters};

/// The first format of model file that may hold any design, at any version.
pub const OPEN_FORMAT: u32 = 4;
/// About the mean number of legal moves.
pub const MOVES: f64 = 30.0;
/// What one core does in matrix products, in operations a second.
pub const CORE_FLOPS: f64 = 60e9;

/// A family of networks.
pub trait Definition: Sync {
    /// The defaults that suit it, as TOML: its folder's `recipe.toml`.
    fn recipe(&self) -> &'static str;

    /// The keys of `[model]` that size it. Any other dimension is refused.
    fn dimensions(&self) -> &'static [&'static str];

    /// Its dimensions where the settings give none.
    fn architecture(&self, size: Size) -> Architecture;

    /// The smallest network that has each of its kinds of layer, for `outply doctor` and the tests.
    fn smallest(&self) -> Architecture {
        self.architecture(Size::Tiny)
    }

    /// Says what is wrong with dimensions that other designs could have.
    fn check(&self, _architecture: Architecture) -> Result<(), String> {
        Ok(())
    }

    /// The version of new networks. Raise it whenever stored weights would come to mean something else,
    /// and go on computing the earlier versions.
    fn version(&self) -> u32 {
        1
    }

    /// The oldest format of model file that can hold a network.
    fn format(&self, _shape: Shape) -> u32 {
        OPEN_FORMAT
    }

    /// Whether a policy has a value head, which guesses each move's score. Training uses it, and play does not.
    fn has_values(&self, _shape: Shape) -> bool {
        false
    }

    /// All that it learns.
    fn parameters(&self, shape: Shape) -> Vec<Parameter>;

    /// The multiplications and additions of a forward pass over one position with so many moves.
    fn flops(&self, shape: Shape, moves: f64) -> f64;

    /// About how long one core takes over a position and all its legal moves.
    fn core_seconds(&self, shape: Shape) -> f64 {
        self.flops(shape, MOVES) / CORE_FLOPS
    }

    /// Its size, for people to read.
    fn describe(&self, shape: Shape) -> String {
        shape.architecture.to_string()
    }

    /// Makes its inputs for a batch, on the device of `compute`, and returns the forward pass over them. The
    /// learner encodes a batch once, ahead of its step, for both the policy and the reference.
    #[cfg(feature = "libtorch")]
    fn encode(&self, shape: Shape, examples: &[Example], compute: Compute) -> Forward;

    /// Its vector kernels, if it has any.
    fn kernels(&self) -> Option<Kernels> {
        None
    }
}

/// A forward pass on libtorch, over a batch that has been encoded.
///
/// It gives the fp32 logit of each move, `[examples, moves]`, or a reward model's score, `[examples, 1]`. With a
/// value head it gives `[examples, moves, 2]`: the logit and then the value. There may be more columns than
/// the examples need, and whatever lies past an example's last move is ignored.
#[cfg(feature = "libtorch")]
pub type Forward = Box<dyn Fn(&Parameters) -> Tensor>;

/// Makes the kernels' inputs for one thread's part of a batch.
pub type Kernels = fn(Shape, &[Example]) -> Box<dyn Shard>;

/// Each parameter's numbers, or its gradient, by name.
pub type Slices<T> = HashMap<String, T>;

/// Some examples, as one design's kernels read them.
pub trait Shard: Send + Sync {
    fn forward<'a>(&'a self, parameters: Slices<&'a [f32]>) -> Box<dyn Pass + 'a>;
}

/// A forward pass of the kernels, with what its backward pass needs.
pub trait Pass: Send + Sync {
    /// Those of all moves of all examples, with no padding. A move's value follows its logit.
    fn outputs(&self) -> &[f32];

    /// Adds to `gradient` that of the parameters, given `slopes`, the gradient of the outputs.
    fn backward(&self, slopes: &[f32], gradient: Slices<&mut [f32]>);
}
