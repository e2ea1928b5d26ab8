//! Playing without libtorch: the designs that have vector kernels, on a CPU. It has the part of `torch` that workers use.

use std::fmt;
use std::sync::Arc;

use outply_chess::Game;

use crate::kernels::{self, CPU_BATCH};
use crate::sparse::InstructionSet;
use crate::{ComputeError, Design, DeviceChoice, Example, Head, Layout, ModelError, Precision};

/// Why a model file cannot be played.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// It is no model file of the kind wanted.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// It needs libtorch.
    #[error(
        "the design `{0}` needs libtorch, which outply-worker lacks; give the same arguments to the \
         `outply` binary"
    )]
    NeedsLibtorch(Design),
}

/// The CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compute(());

impl Compute {
    /// Refuses a GPU. The kernels are always in fp32.
    pub fn select(choice: DeviceChoice, _: Precision) -> Result<Self, ComputeError> {
        if matches!(choice, DeviceChoice::Cuda(_)) {
            return Err(ComputeError::NoCuda("only the `outply` binary can use a GPU".into()));
        }
        crate::allocator::keep_freed_memory();
        Ok(Self(()))
    }
}

impl fmt::Display for Compute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cpu ({} kernels)", InstructionSet::best())
    }
}

/// Sets how many threads the vector kernels use for work started on the calling thread.
pub fn use_threads(count: usize) {
    crate::parallel::THREADS.set(count.max(1));
}

/// A network with fixed weights.
pub struct Policy {
    layout: Layout,
    parameters: Arc<Vec<f32>>,
}

impl Policy {
    /// Reads a model file.
    pub fn from_safetensors(bytes: &[u8], compute: Compute) -> Result<Self, LoadError> {
        Self::with_head(bytes, Head::Moves, compute)
    }

    pub(crate) fn with_head(bytes: &[u8], head: Head, _: Compute) -> Result<Self, LoadError> {
        let (info, parameters) = crate::file::read_model(bytes)?;
        if info.head != head {
            return Err(ModelError::Head(info.head).into());
        } else if !info.layout().has_kernels() {
            return Err(LoadError::NeedsLibtorch(info.design));
        }
        Ok(Self { layout: info.layout(), parameters: parameters.into() })
    }

    /// The same policy for another thread. Both use the same memory.
    pub fn duplicate(&self) -> Self {
        Self { layout: self.layout, parameters: self.parameters.clone() }
    }

    /// For each game, a logit for each of its legal moves.
    pub fn logits(&self, games: &[&Game]) -> Vec<Vec<f32>> {
        self.logits_of(&games.iter().map(|game| Example::legal(game)).collect::<Vec<_>>())
    }

    /// For each example, a logit for each of its moves.
    pub fn logits_of(&self, examples: &[Example]) -> Vec<Vec<f32>> {
        let outputs = |batch| kernels::outputs(self.layout, &self.parameters, batch);
        examples.chunks(self.batch_size()).flat_map(outputs).collect()
    }

    /// The most positions in one forward pass.
    pub fn batch_size(&self) -> usize {
        CPU_BATCH * crate::parallel::threads()
    }
}
