//! Everything that has tensors: every design, either device, and training.

mod compute;
mod cuda;
mod inputs;
mod kernels;
mod network;
mod policy;
mod trainable;
mod transfer;
mod weights;
mod write;

pub use compute::{Compute, use_threads};
pub use cuda::load_cuda_libraries;
pub use inputs::{Inputs, PADDING_LOGIT};
pub use network::Network;
pub use policy::Policy;
pub use trainable::{Trainable, fused};
pub use transfer::{download, downloads, upload};
pub use weights::Weights;
pub use write::write_tensors;
