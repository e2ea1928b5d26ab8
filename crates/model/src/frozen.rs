//! A built-in network whose weights are only read.

#[cfg(feature = "libtorch")]
use tch::Tensor;

use crate::file::read_model;
use crate::kernels::{self, Passes};
use crate::{Architecture, Compute, Example, Head, Layout, ModelError};
#[cfg(feature = "libtorch")]
use crate::{
    Weights,
    inputs::{Encoding, Inputs, Predictions},
    tensors::{self, Parameters, copy_to, download, upload},
};

/// Positions in one forward pass on a CPU. More would push the activations out of its cache.
const CPU_BATCH: usize = 32;
const GPU_BATCH: usize = 1024;
/// Batches are padded to a multiple of this, because oneDNN compiles a kernel for each shape it meets.
const BATCH_STEP: usize = 4;

/// The unit of a value head's outputs, in centipawns.
pub const VALUE_UNIT_CP: f64 = 250.0;

/// A built-in network whose weights are only read.
pub struct Frozen {
    layout: Layout,
    compute: Compute,
    #[cfg(not(feature = "libtorch"))]
    flat: std::sync::Arc<Vec<f32>>,
    #[cfg(feature = "libtorch")]
    flat: Tensor,
    #[cfg(feature = "libtorch")]
    views: Parameters,
}

impl Frozen {
    /// Reads a model file, which must have this head.
    pub fn from_safetensors(
        bytes: &[u8],
        head: Head,
        compute: Compute,
    ) -> Result<Self, ModelError> {
        let (info, values) = read_model(bytes)?;
        if info.head != head {
            return Err(ModelError::Head(info.head));
        } else if !(crate::HAS_LIBTORCH || info.layout().has_kernels()) {
            return Err(ModelError::NeedsLibtorch(info.design));
        }
        #[cfg(feature = "libtorch")]
        return Ok(Self::over(info.layout(), upload(&values, compute.device()), compute));
        #[cfg(not(feature = "libtorch"))]
        Ok(Self { layout: info.layout(), compute, flat: values.into() })
    }

    /// The same network for another thread. The weights never change, so both use the same memory.
    pub fn duplicate(&self) -> Self {
        #[cfg(feature = "libtorch")]
        return Self { flat: self.flat.shallow_clone(), views: self.views.share(), ..*self };
        #[cfg(not(feature = "libtorch"))]
        Self { flat: self.flat.clone(), ..*self }
    }

    /// For each example, a logit for each of its moves.
    pub fn logits_of(&self, examples: &[Example]) -> Vec<Vec<f32>> {
        examples.chunks(self.batch_size()).flat_map(|batch| self.outputs(batch, false)).collect()
    }

    /// Its guess at the score of each of an example's moves, in centipawns, if it has a value head.
    pub fn centipawns(&self, example: Example) -> Option<Vec<f32>> {
        let values = self.layout.has_values().then(|| self.outputs(&[example], true).remove(0))?;
        Some(values.into_iter().map(|value| value * VALUE_UNIT_CP as f32).collect())
    }

    /// The most positions in one forward pass. On a CPU, libtorch takes fewer of a wider network.
    pub fn batch_size(&self) -> usize {
        let widths = self.layout.shape.architecture.width.div_ceil(Architecture::TINY.width);
        if self.compute.has_gpu_paths() {
            GPU_BATCH
        } else if self.layout.uses_kernels(self.compute) {
            CPU_BATCH * crate::parallel::threads()
        } else {
            (CPU_BATCH / widths as usize).next_multiple_of(BATCH_STEP).max(BATCH_STEP)
        }
    }

    /// The logits of one batch, or its values.
    fn outputs(&self, batch: &[Example], of_values: bool) -> Vec<Vec<f32>> {
        #[cfg(feature = "libtorch")]
        if !self.layout.uses_kernels(self.compute) {
            return self.outputs_on_libtorch(batch, of_values);
        }
        let shards = kernels::encode(self.layout, batch);
        let passes = Passes::forward(self.layout, self.values(), &shards);
        let mut logits = passes.outputs().skip(of_values.into()).step_by(self.layout.channels());
        batch.iter().map(|each| logits.by_ref().take(each.outputs()).collect()).collect()
    }

    /// The parameters, as the vector kernels read them.
    fn values(&self) -> &[f32] {
        #[cfg(feature = "libtorch")]
        return tensors::values(&self.flat);
        #[cfg(not(feature = "libtorch"))]
        &self.flat
    }
}

#[cfg(feature = "libtorch")]
impl Frozen {
    /// Nothing may write to `flat` while this lives.
    pub(crate) fn over(layout: Layout, flat: Tensor, compute: Compute) -> Self {
        let views = Parameters::new(&layout.parameters(), &flat, compute.kind());
        Self { layout, compute, flat, views }
    }

    /// Every parameter, in one fp32 vector.
    pub fn parameters(&self) -> &Tensor {
        &self.flat
    }

    /// The network's outputs for a batch. No gradient is kept.
    pub fn forward(&self, inputs: &Inputs) -> Predictions {
        Predictions::of(&match &inputs.encoding {
            Encoding::Kernels(shards) => {
                inputs.padded(Passes::forward(self.layout, self.values(), shards).outputs())
            }
            Encoding::Libtorch(forward) => inputs.forward(forward, &self.views),
        })
    }

    fn outputs_on_libtorch(&self, batch: &[Example], of_values: bool) -> Vec<Vec<f32>> {
        let rows = batch.iter().cycle().take(batch.len().next_multiple_of(BATCH_STEP));
        let rows: Vec<_> = rows.cloned().collect();
        let Predictions { logits, values } =
            self.forward(&Inputs::new(&rows, self.layout, self.compute));
        let wanted = values.filter(|_| of_values).unwrap_or(logits);
        let numbers = download::<f32>(&wanted);
        let rows = numbers.chunks(wanted.size()[1] as usize);
        rows.zip(batch).map(|(row, example)| row[..example.outputs()].to_vec()).collect()
    }
}

#[cfg(feature = "libtorch")]
impl Weights {
    /// A copy that is ready to compute.
    pub fn on(&self, compute: Compute) -> Frozen {
        Frozen::over(self.layout(), copy_to(self.parameters(), compute.device()), compute)
    }
}
