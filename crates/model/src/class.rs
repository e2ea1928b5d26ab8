//! What model files and their errors know of a user's class.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What a model file says of the class that its tensors belong to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassInfo {
    /// Its name.
    pub name: String,
    /// The hash of the file that defined it.
    pub sha256: String,
    /// The keyword arguments of its constructor.
    pub arguments: Map<String, Value>,
    /// Seeds the constructor, so that what it draws and does not store is the same each time.
    pub seed: u64,
    /// How many numbers its parameters hold, frozen ones included.
    pub parameters: u64,
}

/// A class has raised an exception, hung, or given something other than logits. The text names the file and
/// the line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ClassError(pub String);
