//! A batch of examples, encoded for one network on one backend.

use tch::kind::Element;
use tch::{Device, Tensor};

use crate::seam::{Forward, Shard};
use crate::tensors::Parameters;
use crate::{Compute, Example, Layout, PADDING_LOGIT, kernels, upload};

pub(crate) enum Encoding {
    Kernels(Vec<Box<dyn Shard>>),
    Libtorch(Forward),
}

/// What a network gives for a batch, in fp32.
pub struct Predictions {
    /// A policy's logit of each move, `[examples, moves]`, with [`PADDING_LOGIT`] past a row's end. A reward
    /// model gives its score, `[examples, 1]`.
    pub logits: Tensor,
    /// The value head's guess at each move's score, in the same shape, if there is one.
    pub values: Option<Tensor>,
}

impl Predictions {
    /// `outputs` is `[examples, moves, channels]`.
    pub(crate) fn of(outputs: &Tensor) -> Self {
        let mut channels = outputs.unbind(2).into_iter();
        Self { logits: channels.next().expect("there are always logits"), values: channels.next() }
    }
}

/// A batch of examples. A network gives a row of outputs for each, padded to the longest.
pub struct Inputs {
    /// How many moves of each example have outputs, and how many outputs each has.
    lengths: Vec<usize>,
    channels: usize,
    pub(crate) encoding: Encoding,
}

impl Inputs {
    /// Encodes examples for the networks of a layout, and sends them to the device.
    pub fn new(examples: &[Example], layout: Layout, compute: Compute) -> Self {
        let encoding = if layout.uses_kernels(compute) {
            Encoding::Kernels(kernels::encode(layout, examples))
        } else {
            Encoding::Libtorch(layout.design.definition().encode(layout.shape, examples, compute))
        };
        Self {
            lengths: examples.iter().map(Example::outputs).collect(),
            channels: layout.channels(),
            encoding,
        }
    }

    fn columns(&self) -> usize {
        self.lengths.iter().copied().fold(1, usize::max)
    }

    /// The shape of the padded outputs.
    fn shape(&self) -> [i64; 3] {
        [self.lengths.len(), self.columns(), self.channels].map(|size| size as i64)
    }

    /// Where each output stands among the padded ones.
    pub(crate) fn places(&self) -> impl Iterator<Item = usize> {
        let rows = (0..).step_by(self.columns() * self.channels).zip(&self.lengths);
        rows.flat_map(|(first, length)| first..first + length * self.channels)
    }

    /// `padding`, with `outputs` in their places.
    fn fill<T: Element>(&self, padding: T, outputs: impl Iterator<Item = T>, on: Device) -> Tensor {
        let mut all = vec![padding; self.shape().iter().product::<i64>() as usize];
        self.places().zip(outputs).for_each(|(place, output)| all[place] = output);
        upload(&all, on).view(self.shape())
    }

    /// The kernels' outputs, as padded rows.
    pub(crate) fn padded(&self, outputs: impl Iterator<Item = f32>) -> Tensor {
        self.fill(PADDING_LOGIT as f32, outputs, Device::Cpu)
    }

    /// The design's forward pass on libtorch, with the same padding.
    pub(crate) fn forward(&self, forward: &Forward, parameters: &Parameters) -> Tensor {
        let outputs = forward(parameters).narrow(1, 0, self.columns() as i64);
        let is_padding = self.fill(true, std::iter::repeat(false), outputs.device());
        outputs.reshape(self.shape()).masked_fill(&is_padding, PADDING_LOGIT)
    }
}
