//! A batch of examples, encoded for whichever design asks, once.

mod bags;
mod planes;

use std::cell::OnceCell;

use outply_sparse::Features;

pub(crate) use self::bags::{Bags, SparseInputs};
use self::planes::{Graph, Planes};
use crate::sparse::features;
use crate::{Compute, Design, Example, Layout};

/// The logit that fills a row past its last move. It is finite so that `0 * logit` is 0.
pub const PADDING_LOGIT: f64 = -1e9;

/// A batch of examples. Rows with fewer moves than the longest are padded.
pub struct Inputs {
    examples: Vec<Example>,
    compute: Compute,
    planes: OnceCell<Planes>,
    graph: OnceCell<Graph>,
    features: OnceCell<Vec<Features>>,
    sparse: OnceCell<SparseInputs>,
}

impl Inputs {
    /// Examples for the networks of a device.
    pub fn new<'a>(examples: impl IntoIterator<Item = &'a Example>, compute: Compute) -> Self {
        Self {
            examples: examples.into_iter().cloned().collect(),
            compute,
            planes: OnceCell::new(),
            graph: OnceCell::new(),
            features: OnceCell::new(),
            sparse: OnceCell::new(),
        }
    }

    /// Encodes and uploads now what a network of this layout will read, and not when it is first used.
    pub fn prefetch(&self, layout: Layout) {
        match layout.design {
            _ if self.compute.uses_kernels(layout) => _ = self.features(),
            Design::Sparse => _ = self.sparse(),
            Design::Graph => _ = self.graph(),
            _ => _ = self.planes(),
        }
    }

    /// That of a network's outputs: the examples, and the most outputs of any.
    pub(crate) fn shape(&self) -> [i64; 2] {
        let most = self.examples.iter().map(Example::outputs).max().unwrap_or(0).max(1);
        [self.examples.len() as i64, most as i64]
    }

    /// Where each output stands in a flattened tensor of that shape.
    pub(crate) fn places(&self) -> impl Iterator<Item = usize> {
        let rows = (0..).step_by(self.shape()[1] as usize).zip(&self.examples);
        rows.flat_map(|(first, example)| first..first + example.outputs())
    }

    pub(crate) fn planes(&self) -> &Planes {
        self.planes.get_or_init(|| Planes::new(&self.examples, self.compute))
    }

    pub(crate) fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| self.planes().graph(&self.examples))
    }

    pub(crate) fn features(&self) -> &[Features] {
        self.features.get_or_init(|| features(&self.examples))
    }

    pub(crate) fn sparse(&self) -> &SparseInputs {
        let device = self.compute.device();
        self.sparse.get_or_init(|| SparseInputs::new(self.features(), self.places(), device))
    }
}
