//! One network of a design: which parameters it has, where they lie in its flat vector, and what it costs.

use std::fmt;

use crate::architecture::{Architecture, Head, Shape};
use crate::compute::Compute;
use crate::designs::Design;
use crate::parameter::Parameter;
use crate::seam::{Kernels, Slices};

/// All that decides a network's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Its design.
    pub design: Design,
    /// Which of that design's networks it is.
    pub shape: Shape,
}

/// A hidden layer's weights within the flat vector.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Matrix {
    pub offset: i64,
    pub rows: i64,
    pub columns: i64,
}

impl Layout {
    /// A network of the design's newest version.
    pub fn new(architecture: Architecture, design: Design, head: Head) -> Self {
        Self { design, shape: Shape { architecture, head, version: design.version() } }
    }

    /// The smallest policy that has each of the design's kinds of layer.
    pub fn smallest(design: Design) -> Self {
        Self::new(design.definition().smallest(), design, Head::Moves)
    }

    /// The same network under another head.
    pub fn with_head(self, head: Head) -> Self {
        Self { shape: Shape { head, ..self.shape }, ..self }
    }

    /// Says what is wrong with dimensions that the design cannot have.
    pub fn check(self) -> Result<(), String> {
        let (version, newest) = (self.shape.version, self.design.version());
        if !(1..=newest).contains(&version) {
            return Err(format!("version is {version}; {} has 1 to {newest}", self.design));
        }
        self.shape.architecture.check()?;
        self.design.definition().check(self.shape.architecture)
    }

    /// Every parameter, in the order of the flat vector.
    pub(crate) fn parameters(self) -> Vec<Parameter> {
        self.design.definition().parameters(self.shape)
    }

    /// Names the parts of a flat vector. `take` cuts the next so many numbers off it.
    pub(crate) fn slices<T>(self, mut take: impl FnMut(usize) -> Option<T>) -> Slices<T> {
        let named = |parameter: Parameter| {
            let part = take(parameter.size() as usize);
            (parameter.name, part.expect("the vector holds every parameter"))
        };
        self.parameters().into_iter().map(named).collect()
    }

    /// How many numbers the network learns.
    pub fn parameter_count(self) -> u64 {
        self.parameters().iter().map(|parameter| parameter.size() as u64).sum()
    }

    /// The weights of the layers that map many features to many.
    pub fn matrices(self) -> Vec<Matrix> {
        let (mut offset, mut matrices) = (0, Vec::new());
        for parameter in self.parameters() {
            if let ([rows, columns], true) = (&parameter.shape[..], parameter.is_hidden_matrix) {
                matrices.push(Matrix { offset, rows: *rows, columns: *columns });
            }
            offset += parameter.size();
        }
        matrices
    }

    /// The multiplications and additions of a forward pass over one position with so many moves.
    pub fn flops(self, moves: f64) -> f64 {
        self.design.definition().flops(self.shape, moves)
    }

    /// About how long one core takes over a position and all its legal moves.
    pub fn core_seconds(self) -> f64 {
        self.design.definition().core_seconds(self.shape)
    }

    /// Whether it guesses each move's score, beside giving its logit.
    pub fn has_values(self) -> bool {
        self.design.definition().has_values(self.shape)
    }

    /// How many numbers it gives for each move.
    pub(crate) fn channels(self) -> usize {
        1 + usize::from(self.has_values())
    }

    pub(crate) fn kernels(self) -> Option<Kernels> {
        self.design.definition().kernels()
    }

    /// Whether it is a user's class. Nothing is then known here of its parameters or its cost.
    pub fn runs_in_python(self) -> bool {
        self.design == Design::PYTHON
    }

    /// Whether it has vector kernels. It is then fast on a CPU, and runs without libtorch.
    pub fn has_kernels(self) -> bool {
        self.kernels().is_some()
    }

    /// Whether the network runs on vector kernels there, and not on libtorch.
    pub fn uses_kernels(self, compute: Compute) -> bool {
        self.has_kernels() && compute.allows_kernels()
    }

    /// Where and how the network runs, for people to read.
    #[cfg(feature = "libtorch")]
    pub fn describe_on(self, compute: Compute) -> String {
        if self.uses_kernels(compute) {
            return crate::simd::describe();
        }
        let is_fp32 = self.parameters().iter().all(|parameter| parameter.is_fp32);
        if is_fp32 { compute.in_fp32() } else { compute }.to_string()
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.design.definition().describe(self.shape))
    }
}
