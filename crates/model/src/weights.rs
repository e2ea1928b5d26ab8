//! A network's numbers, apart from any device or use.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use safetensors::Dtype;
use tch::{Device, Tensor};

use crate::file::read_model;
use crate::file::write::write_model;
use crate::parameter::Start;
use crate::{Head, Layout, ModelError, upload};

/// A layout, and the fp32 vector of its parameters.
pub struct Weights {
    layout: Layout,
    flat: Tensor,
}

impl Weights {
    /// Shares `flat`, and does not copy it.
    pub fn new(layout: Layout, flat: &Tensor) -> Self {
        Self { layout, flat: flat.detach() }
    }

    /// Untrained weights.
    pub fn random(layout: Layout, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut values = Vec::new();
        for parameter in layout.parameters() {
            values.extend((0..parameter.size()).map(|_| match parameter.start {
                Start::Constant(value) => value,
                Start::Uniform(bound) => rng.random_range(-bound..bound),
            }));
        }
        Self { layout, flat: upload(&values, Device::Cpu) }
    }

    /// Reads a model file of either head.
    pub fn from_safetensors(bytes: &[u8]) -> Result<Self, ModelError> {
        let (info, values) = read_model(bytes)?;
        Ok(Self { layout: info.layout(), flat: upload(&values, Device::Cpu) })
    }

    /// The model file of these weights, as of a training step.
    pub fn to_safetensors(&self, step: u64) -> Vec<u8> {
        write_model(self.layout, step, &self.flat, Dtype::F32)
    }

    /// The same with the numbers rounded to fp16, which halves what is sent to actors.
    pub fn to_fp16_safetensors(&self, step: u64) -> Vec<u8> {
        write_model(self.layout, step, &self.flat, Dtype::F16)
    }

    /// Refuses weights with another head.
    pub fn expect(self, head: Head) -> Result<Self, ModelError> {
        let found = self.layout.shape.head;
        if found == head { Ok(self) } else { Err(ModelError::Head(found)) }
    }

    /// The same network under `head`, which is untrained unless it is the present one.
    pub fn with_head(self, head: Head, seed: u64) -> Self {
        let other = Self::random(self.layout.with_head(head), seed);
        let [own, mut new] = [&self, &other].map(|Self { layout, flat }| {
            let mut end = 0;
            layout.slices(|length| {
                end += length as i64;
                Some(flat.narrow(0, end - length as i64, length as i64))
            })
        });
        let has_same_head = self.layout == other.layout;
        for kept in self.layout.parameters().iter().filter(|it| has_same_head || !it.is_of_head) {
            new.get_mut(&kept.name).expect("both heads have it").copy_(&own[&kept.name]);
        }
        other
    }

    /// What decides the parameters.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Every parameter.
    pub fn parameters(&self) -> &Tensor {
        &self.flat
    }
}
