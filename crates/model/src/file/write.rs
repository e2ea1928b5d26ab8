//! Writing model files and optimiser files.

use std::collections::HashMap;

use half::f16;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Serialize;
use tch::Tensor;

use super::{KEY, ModelInfo, header_text};
use crate::{Layout, download};

/// `dtype` is `F32`, or `F16`, which is good to three decimal digits and only for weights on their way to actors.
pub fn write_model(layout: Layout, step: u64, flat: &Tensor, dtype: Dtype) -> Vec<u8> {
    write(layout, &ModelInfo::new(layout, step), &[("", flat)], dtype)
}

/// Writes vectors that are shaped like the parameters, each tensor named by a prefix and its parameter.
pub fn write_tensors(
    layout: Layout,
    header: &impl Serialize,
    vectors: &[(&str, &Tensor)],
) -> Vec<u8> {
    write(layout, header, vectors, Dtype::F32)
}

fn write(
    layout: Layout,
    header: &impl Serialize,
    vectors: &[(&str, &Tensor)],
    dtype: Dtype,
) -> Vec<u8> {
    let parameters = layout.parameters();
    let copies: Vec<_> =
        vectors.iter().map(|(prefix, flat)| (prefix, encode(&download(flat), dtype))).collect();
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
    let metadata = HashMap::from([(KEY.to_string(), header_text(layout, header))]);
    safetensors::serialize(views, Some(metadata)).expect("the tensors are consistent")
}

fn encode(values: &[f32], dtype: Dtype) -> Vec<u8> {
    let limit = f16::MAX.to_f32();
    let half = |value: &f32| f16::from_f32(value.clamp(-limit, limit)).to_le_bytes();
    match dtype {
        Dtype::F16 => values.iter().flat_map(half).collect(),
        _ => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
    }
}
