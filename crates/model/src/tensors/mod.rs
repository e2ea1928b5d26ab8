//! What every user of libtorch shares: finding a GPU, the way to a device and back, and parameters by name.

pub mod cuda;
mod parameters;
mod transfer;

pub use cuda::load_cuda_libraries;
pub use parameters::Parameters;
pub(crate) use transfer::{copy_to, copy_to_host, values, values_mut};
pub use transfer::{download, downloads, upload};

/// The logit that fills a row past its last move. It is finite so that `0 * logit` is 0.
pub const PADDING_LOGIT: f64 = -1e9;
