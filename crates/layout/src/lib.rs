//! What a network is, without tensors: its design and size, where its parameters lie, and the device that a
//! user asks for.
//!
//! Settings are described in these terms, so they can be read and checked without libtorch.

mod architecture;
mod device;
mod file;
mod layout;
#[doc(hidden)]
pub mod planes;

pub use architecture::{Architecture, Size};
pub use device::{ComputeError, DeviceChoice, Precision};
pub use file::{FORMAT, ModelError};
pub use layout::{Design, FACTS, Head, Layout, Matrix, PLANES, Parameter, Start};
