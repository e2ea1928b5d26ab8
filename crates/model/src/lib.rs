//! The networks: each design, the two backends that compute them, sampling, and the model file.
//!
//! Read `seam` first. It says what a design must give, and nothing outside `designs` asks which one it has.
//!
//! A policy plays from one forward pass. Nothing here searches, asks an engine or judges a position by
//! hand, and nothing here touches a file: models come and go as bytes.
//!
//! `Policy` and `Compute` come from `torch` and `tensors`, or from `standalone` in a build without the
//! feature `libtorch`.
#![cfg_attr(test, allow(clippy::disallowed_methods))]
// Training, and the designs' libtorch halves, are the only users of some of what the designs share.
#![cfg_attr(not(feature = "libtorch"), allow(dead_code))]

mod allocator;
mod architecture;
mod designs;
mod device;
mod example;
mod facts;
mod file;
mod kernels;
mod layout;
mod parallel;
mod parameter;
mod reward_model;
mod sampling;
mod seam;
pub mod sparse;
#[cfg(not(feature = "libtorch"))]
mod standalone;
#[cfg(feature = "libtorch")]
mod tensors;
#[cfg(feature = "libtorch")]
mod torch;
mod transformer;

pub use allocator::release_freed_memory;
pub use architecture::{Architecture, Head, Shape, Size};
pub use designs::Design;
pub use device::{ComputeError, DeviceChoice, Precision};
pub use example::Example;
pub use file::{FORMAT, ModelError, ModelInfo, read_tensors};
pub use layout::{Layout, Matrix};
pub use reward_model::RewardModel;
pub use sampling::{Distribution, greedy};
#[cfg(not(feature = "libtorch"))]
pub use standalone::*;
#[doc(hidden)]
pub use {designs::deep::squares, transformer::planes};
#[cfg(feature = "libtorch")]
pub use {
    tensors::{
        Compute, PADDING_LOGIT, download, downloads, load_cuda_libraries, upload, use_threads,
    },
    torch::*,
};

/// Whether this build runs every design, and not only those that have vector kernels.
pub const HAS_LIBTORCH: bool = cfg!(feature = "libtorch");
