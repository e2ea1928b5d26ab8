//! The policy: board encoding, the network, sampling and the model file.
//!
//! A policy plays from one forward pass. Nothing here searches, asks an engine or judges a position by
//! hand, and nothing here touches a file: models come and go as bytes.
#![cfg_attr(test, allow(clippy::disallowed_methods))]

mod compute;
mod cuda;
mod encoding;
mod file;
mod inputs;
mod kernels;
mod network;
mod parallel;
mod policy;
mod reward_model;
mod sampling;
mod trainable;
mod transfer;
mod weights;

pub use compute::{Compute, use_threads};
pub use cuda::load_cuda_libraries;
pub use encoding::Example;
pub use file::{ModelInfo, read_tensors, write_tensors};
pub use inputs::{Inputs, PADDING_LOGIT};
pub use network::Network;
pub use outply_layout::{
    Architecture, ComputeError, Design, DeviceChoice, Head, Layout, Matrix, ModelError, Precision,
    Size,
};
pub use policy::Policy;
pub use reward_model::RewardModel;
pub use sampling::{Distribution, greedy};
pub use trainable::{Trainable, fused};
pub use transfer::{download, downloads, upload};
pub use weights::Weights;
