//! Playing, training and saving a network of any design, on either backend.

mod inputs;
mod kernels;
mod policy;
mod trainable;
mod weights;
mod write;

pub use inputs::{Inputs, Predictions};
pub use policy::Policy;
pub use trainable::{Trainable, fused};
pub use weights::Weights;
pub use write::write_tensors;

use crate::{Compute, Layout};

impl Layout {
    /// Whether the network runs on vector kernels there, and not on libtorch.
    pub fn uses_kernels(self, compute: Compute) -> bool {
        self.has_kernels() && compute.allows_kernels()
    }

    /// Where and how the network runs, for people to read.
    pub fn describe_on(self, compute: Compute) -> String {
        if self.uses_kernels(compute) {
            return format!("cpu ({} kernels)", crate::sparse::InstructionSet::best());
        }
        let is_fp32 = self.parameters().iter().all(|parameter| parameter.is_fp32);
        if is_fp32 { compute.in_fp32() } else { compute }.to_string()
    }
}
