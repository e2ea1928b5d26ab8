//! The networks: each design, the two backends that compute them, sampling, and the model file.
//!
//! Read `seam` first. It says what a design must give, and nothing outside `designs` asks which one it has.
//! `python` runs a user's PyTorch class in a design's place.
//!
//! A policy plays from one forward pass. Nothing here searches, asks an engine or judges a position by
//! hand, and nothing here touches a file: models come and go as bytes.
//!
//! Without the feature `libtorch`, only the designs that have vector kernels run, and nothing trains.
#![cfg_attr(test, allow(clippy::disallowed_methods))]
// Training, and the designs' libtorch halves, are the only users of some of what the designs share.
#![cfg_attr(not(feature = "libtorch"), allow(dead_code))]

mod allocator;
mod architecture;
mod class;
mod compute;
mod designs;
mod device;
mod example;
pub mod facts;
mod file;
mod frozen;
#[cfg(feature = "libtorch")]
pub mod fused;
#[cfg(feature = "libtorch")]
mod inputs;
mod kernels;
mod layout;
mod parallel;
mod parameter;
mod policy;
pub mod python;
mod reward_model;
mod sampling;
mod seam;
mod simd;
#[cfg(feature = "libtorch")]
mod tensors;
#[cfg(feature = "libtorch")]
mod trainable;
mod transformer;
#[cfg(feature = "libtorch")]
mod weights;

pub use allocator::release_freed_memory;
pub use architecture::{Architecture, Head, Shape, Size};
pub use compute::Compute;
pub use designs::Design;
pub use device::{ComputeError, DeviceChoice, Precision};
pub use example::Example;
pub use file::{FORMAT, ModelError, ModelInfo, read_tensors};
pub use frozen::{Frozen, VALUE_UNIT_CP};
pub use layout::{Layout, Matrix};
pub use parallel::use_threads;
pub use policy::Policy;
pub use reward_model::RewardModel;
pub use sampling::{Distribution, greedy};
#[doc(hidden)]
pub use {designs::deep::squares, transformer::planes};
#[cfg(feature = "libtorch")]
pub use {
    file::write::write_tensors,
    inputs::{Inputs, Predictions},
    tensors::{PADDING_LOGIT, download, downloads, load_cuda_libraries, upload},
    trainable::Trainable,
    weights::Weights,
};

/// Whether this build runs every design, and not only those that have vector kernels.
pub const HAS_LIBTORCH: bool = cfg!(feature = "libtorch");
