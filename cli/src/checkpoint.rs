//! Finding the model that a CHECKPOINT argument names.

use anyhow::Context;

use crate::failure::bad_input;

/// A checked model file.
pub struct Loaded {
    pub bytes: Vec<u8>,
    pub step: u64,
    pub sha256: String,
}

pub fn load(name: &str) -> anyhow::Result<Loaded> {
    let bytes = std::fs::read(name).with_context(|| name.to_string()).map_err(bad_input)?;
    let info = outply_model::ModelInfo::read(&bytes).with_context(|| name.to_string()).map_err(bad_input)?;
    Ok(Loaded { step: info.step, sha256: String::new(), bytes })
}
