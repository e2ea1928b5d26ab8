//! Reading model files: safetensors that carry their own architecture and format version.

use half::f16;
use outply_layout::FORMAT;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Architecture, Design, Head, Layout, ModelError};

/// All metadata is JSON under one key: several keys would be written in a random order.
pub(crate) const KEY: &str = "outply";

/// What a model file says about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// The dimensions of the network.
    pub architecture: Architecture,
    /// Optimiser steps that its run had taken.
    pub step: u64,
    /// How it reads a position.
    #[serde(default)]
    pub design: Design,
    /// What it gives.
    #[serde(default)]
    pub head: Head,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Versioned<T> {
    pub format: u32,
    #[serde(flatten)]
    pub header: T,
}

impl ModelInfo {
    /// All that decides its parameters.
    pub fn layout(self) -> Layout {
        Layout::new(self.architecture, self.design, self.head)
    }

    /// Reads a model file's header alone.
    pub fn header(bytes: &[u8]) -> Result<Self, ModelError> {
        read_header(bytes)
    }

    /// The SHA-256 of the model that a file was trained from, if the Python package wrote it. A run's
    /// checkpoint has its parent in its manifest.
    pub fn parent(bytes: &[u8]) -> Option<String> {
        Some(read_header::<serde_json::Value>(bytes).ok()?["parent"].as_str()?.into())
    }

    /// Checks a whole model file, and returns its header.
    pub fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        read_model(bytes).map(|(info, _)| info)
    }
}

pub(crate) fn read_model(bytes: &[u8]) -> Result<(ModelInfo, Vec<f32>), ModelError> {
    let info: ModelInfo = read_header(bytes)?;
    info.layout().check().map_err(ModelError::Invalid)?;
    let (info, [values]) = read_tensors(bytes, info.layout(), [""])?;
    Ok((info, values))
}

/// Reads what `write_tensors` wrote: the header, and a flat vector for each prefix.
pub fn read_tensors<H: DeserializeOwned, const N: usize>(
    bytes: &[u8],
    layout: impl Into<Layout>,
    prefixes: [&str; N],
) -> Result<(H, [Vec<f32>; N]), ModelError> {
    let (header, layout) = (read_header(bytes)?, layout.into());
    let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
    let mut vectors = [const { Vec::new() }; N];
    for (prefix, values) in prefixes.into_iter().zip(&mut vectors) {
        for parameter in layout.parameters() {
            let name = format!("{prefix}{}", parameter.name);
            let invalid = |cause: &str| ModelError::Invalid(format!("tensor {name} {cause}"));
            let tensor = file.tensor(&name).map_err(|_| invalid("is missing"))?;
            let shape = tensor.shape().iter().map(|&size| size as i64);
            let (start, data) = (values.len(), tensor.data());
            match Some(tensor.dtype()).filter(|_| shape.eq(parameter.shape.iter().copied())) {
                Some(Dtype::F32) => {
                    values.extend(data.as_chunks().0.iter().map(|&each| f32::from_le_bytes(each)));
                }
                Some(Dtype::F16) => values.extend(
                    data.as_chunks().0.iter().map(|&each| f16::from_le_bytes(each).to_f32()),
                ),
                _ => return Err(invalid(&format!("is not fp32 of shape {:?}", parameter.shape))),
            }
            if !values[start..].iter().all(|value| value.is_finite()) {
                return Err(invalid("holds NaN or infinity"));
            }
        }
    }
    Ok((header, vectors))
}

fn read_header<H: DeserializeOwned>(bytes: &[u8]) -> Result<H, ModelError> {
    #[derive(Deserialize)]
    struct Anything {}

    let (_, file) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
    let text = file.metadata().as_ref().and_then(|all| all.get(KEY)).ok_or(ModelError::Foreign)?;
    let invalid = |error| ModelError::Invalid(format!("the header does not fit ({error})"));
    let Versioned::<Anything> { format, .. } = serde_json::from_str(text).map_err(invalid)?;
    if format > FORMAT {
        return Err(ModelError::Newer(format));
    }
    serde_json::from_str(text).map_err(invalid)
}

fn unreadable(error: safetensors::SafeTensorError) -> ModelError {
    ModelError::Unreadable(error.to_string())
}
