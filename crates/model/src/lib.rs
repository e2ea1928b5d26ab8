//! The policy: board encoding, the network, sampling and the model file.
//!
//! A policy plays from one forward pass. Nothing here searches, asks an engine or judges a position by
//! hand, and nothing here touches a file: models come and go as bytes.
//!
//! `Policy` and `Compute` come from `torch`, or from `standalone` in a build without the feature `libtorch`.
#![cfg_attr(test, allow(clippy::disallowed_methods))]

mod allocator;
// Only `torch` reads the transformers' part of the encoding.
#[cfg_attr(not(feature = "libtorch"), allow(dead_code))]
mod encoding;
mod file;
mod parallel;
mod reward_model;
mod sampling;
mod sparse;
#[cfg(not(feature = "libtorch"))]
mod standalone;
#[cfg(feature = "libtorch")]
mod torch;

pub use encoding::Example;
pub use file::{ModelInfo, read_tensors};
pub use outply_layout::{
    Architecture, ComputeError, Design, DeviceChoice, Head, Layout, Matrix, ModelError, Precision,
    Size,
};
pub use reward_model::RewardModel;
pub use sampling::{Distribution, greedy};
#[cfg(not(feature = "libtorch"))]
pub use standalone::*;
#[cfg(feature = "libtorch")]
pub use torch::*;

/// Whether this build runs every design, and not the sparse one alone.
pub const HAS_LIBTORCH: bool = cfg!(feature = "libtorch");
