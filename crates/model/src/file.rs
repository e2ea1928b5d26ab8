//! Model files: safetensors that carry their own architecture and format version.

use std::collections::HashMap;

use half::f16;
use outply_layout::FORMAT;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use crate::{Architecture, Design, Head, Layout, ModelError, download};

/// All metadata is JSON under one key: several keys would be written in a random order.
const KEY: &str = "outply";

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
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    header: T,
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

    /// Checks a whole model file, and returns its header.
    pub fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        read_model(bytes).map(|(info, _)| info)
    }
}

/// How a file holds its numbers.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Fp32,
    /// Half the size, and good to three decimal digits. Only weights on their way to actors have it.
    Fp16,
}

impl Encoding {
    fn dtype(self) -> Dtype {
        match self {
            Self::Fp32 => Dtype::F32,
            Self::Fp16 => Dtype::F16,
        }
    }

    fn encode(self, values: &[f32]) -> Vec<u8> {
        let limit = f16::MAX.to_f32();
        let half = |value: &f32| f16::from_f32(value.clamp(-limit, limit)).to_le_bytes();
        match self {
            Self::Fp32 => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            Self::Fp16 => values.iter().flat_map(half).collect(),
        }
    }
}

pub(crate) fn write_model(layout: Layout, step: u64, flat: &Tensor, encoding: Encoding) -> Vec<u8> {
    let Layout { architecture, design, head, .. } = layout;
    write(layout, &ModelInfo { architecture, step, design, head }, &[("", flat)], encoding)
}

pub(crate) fn read_model(bytes: &[u8]) -> Result<(ModelInfo, Vec<f32>), ModelError> {
    let info: ModelInfo = read_header(bytes)?;
    info.layout().check().map_err(ModelError::Invalid)?;
    let (info, [values]) = read_tensors(bytes, info.layout(), [""])?;
    Ok((info, values))
}

/// Writes vectors that are shaped like the parameters, each tensor named by a prefix and its parameter.
pub fn write_tensors(
    layout: impl Into<Layout>,
    header: &impl Serialize,
    vectors: &[(&str, &Tensor)],
) -> Vec<u8> {
    write(layout.into(), header, vectors, Encoding::Fp32)
}

fn write(
    layout: Layout,
    header: &impl Serialize,
    vectors: &[(&str, &Tensor)],
    encoding: Encoding,
) -> Vec<u8> {
    let (parameters, dtype) = (layout.parameters(), encoding.dtype());
    let copies: Vec<_> =
        vectors.iter().map(|(prefix, flat)| (prefix, encoding.encode(&download(flat)))).collect();
    let mut views = Vec::new();
    for (prefix, bytes) in &copies {
        let mut rest = &bytes[..];
        for parameter in &parameters {
            let data;
            (data, rest) = rest.split_at(parameter.size() as usize * dtype.bitsize() / 8);
            let shape = parameter.shape.iter().map(|&size| size as usize).collect();
            let view = TensorView::new(dtype, shape, data).expect("the shape fits the data");
            views.push((format!("{prefix}{}", parameter.name), view));
        }
    }
    let format = match (layout.design, layout.head) {
        (Design::Attention, Head::Moves) => 1,
        (Design::Sparse, _) => 3,
        _ => 2,
    };
    let header = serde_json::to_string(&Versioned { format, header });
    let metadata = HashMap::from([(KEY.to_string(), header.expect("a header is plain data"))]);
    safetensors::serialize(views, Some(metadata)).expect("the tensors are consistent")
}

/// Reads what [`write_tensors`] wrote: the header, and a flat vector for each prefix.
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
