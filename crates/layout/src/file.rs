//! The version of model files, and what can be wrong with one.

use crate::Head;

/// The version of the tensors' names, the encoding and the network together. Format 1 has only policies
/// of [`crate::Design::Attention`], format 2 adds [`crate::Design::Graph`] and reward models, and format 3 adds
/// [`crate::Design::Sparse`]. A file is written in the first format that can hold it.
pub const FORMAT: u32 = 3;

/// Why bytes are not a usable model or optimiser file.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// They are not safetensors.
    #[error("not a whole safetensors file ({0}); pull the checkpoint again")]
    Unreadable(String),
    /// They are some other program's tensors.
    #[error("a safetensors file that outply did not write; give a checkpoint's model.safetensors")]
    Foreign,
    /// A later release wrote them.
    #[error("the file has format {0}, and this release reads up to {FORMAT}; upgrade outply")]
    Newer(u32),
    /// They hold the other kind of model.
    #[error("{}", match .0 {
        Head::Value => "this is a reward model, which cannot play; give a policy's checkpoint",
        Head::Moves => "this is a policy, not a reward model; `outply reward-model` makes one",
    })]
    Head(Head),
    /// Their contents contradict their header.
    #[error("{0}; give a checkpoint's model.safetensors, or pull it again")]
    Invalid(String),
}
