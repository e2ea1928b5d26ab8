//! Weights that are ready to play.

use outply_game::Game;
use tch::Tensor;

use crate::sparse::{self, CPU_BATCH};
use crate::torch::kernels::{self, Pass};
use crate::torch::network::Views;
use crate::torch::transfer::copy_to;
use crate::{
    Architecture, Compute, Design, Example, Head, Inputs, Layout, ModelError, Network, Trainable,
    Weights, download,
};

const GPU_BATCH: usize = 1024;
/// Batches are padded to a multiple of this, because oneDNN compiles a kernel for each shape it meets.
const BATCH_STEP: usize = 4;

/// A network with fixed weights.
pub struct Policy {
    layout: Layout,
    compute: Compute,
    flat: Tensor,
    views: Views,
    network: Network,
}

impl Weights {
    /// A copy that is ready to compute.
    pub fn on(&self, compute: Compute) -> Policy {
        Policy::with_layout(self.layout(), self.parameters(), compute)
    }
}

impl Policy {
    /// A policy of [`crate::Design::Attention`], with a copy of the parameters in `flat`.
    /// [`Weights::on`] makes one of any layout.
    pub fn new(architecture: Architecture, flat: &Tensor, compute: Compute) -> Self {
        Self::with_layout(architecture.into(), flat, compute)
    }

    pub(crate) fn with_layout(layout: Layout, flat: &Tensor, compute: Compute) -> Self {
        let flat = copy_to(flat, compute.device());
        Self::over(layout, compute, Views::new(layout, &flat, compute), flat)
    }

    fn over(layout: Layout, compute: Compute, views: Views, flat: Tensor) -> Self {
        Self { layout, compute, network: Network::over(layout, &mut views.share()), views, flat }
    }

    /// An untrained policy of [`crate::Design::Attention`]. A seed gives the same weights on any device.
    pub fn random(architecture: Architecture, seed: u64, compute: Compute) -> Self {
        Weights::random(architecture.into(), seed).on(compute)
    }

    /// Reads a model file.
    pub fn from_safetensors(bytes: &[u8], compute: Compute) -> Result<Self, ModelError> {
        Self::with_head(bytes, Head::Moves, compute)
    }

    pub(crate) fn with_head(bytes: &[u8], head: Head, on: Compute) -> Result<Self, ModelError> {
        Ok(Weights::from_safetensors(bytes)?.expect(head)?.on(on))
    }

    /// The model file of these weights, as of a training step.
    pub fn to_safetensors(&self, step: u64) -> Vec<u8> {
        Weights::new(self.layout, &self.flat).to_safetensors(step)
    }

    /// The same policy for another thread. The weights never change, so both use the same memory.
    pub fn duplicate(&self) -> Self {
        Self::over(self.layout, self.compute, self.views.share(), self.flat.shallow_clone())
    }

    /// The dimensions of the network.
    pub fn architecture(&self) -> Architecture {
        self.layout.architecture
    }

    /// Where the policy computes.
    pub fn compute(&self) -> Compute {
        self.compute
    }

    /// Every parameter, in one fp32 vector.
    pub fn parameters(&self) -> &Tensor {
        &self.flat
    }

    /// See [`Network::forward`].
    pub fn forward(&self, inputs: &Inputs) -> Tensor {
        if self.compute.uses_kernels(self.layout) {
            return Pass::forward(self.layout, &self.flat, inputs).padded_outputs();
        }
        self.network.forward(inputs)
    }

    /// The loss of predicting a game's first legal move, and then its gradient: numbers by which two
    /// devices can be compared.
    pub fn loss_and_gradient(&self, game: &Game) -> Vec<f32> {
        let mut trainable = Trainable::new(&Weights::new(self.layout, &self.flat), self.compute);
        let mut losses = Vec::new();
        trainable.add_gradient(&Inputs::new([&Example::legal(game)], self.compute), |logits| {
            let loss = -logits.log_softmax(-1, None).get(0).narrow(0, 0, 1);
            losses.push(loss.detach());
            loss
        });
        let both = trainable.take_gradient(|_, gradient| Tensor::cat(&[&losses[0], gradient], 0));
        download(&both)
    }

    /// For each game, a logit for each of its legal moves.
    pub fn logits(&self, games: &[&Game]) -> Vec<Vec<f32>> {
        self.logits_of(&games.iter().map(|game| Example::legal(game)).collect::<Vec<_>>())
    }

    /// For each example, a logit for each of its moves.
    pub fn logits_of(&self, examples: &[Example]) -> Vec<Vec<f32>> {
        examples.chunks(self.batch_size()).flat_map(|batch| self.outputs(batch)).collect()
    }

    /// The most positions in one forward pass. On a CPU, a transformer that is wider than `tiny` takes fewer.
    pub fn batch_size(&self) -> usize {
        let widths = self.layout.architecture.width.div_ceil(Architecture::TINY.width) as usize;
        match self.layout.design {
            _ if self.compute.has_gpu_paths() => GPU_BATCH,
            Design::Sparse => CPU_BATCH,
            _ => (CPU_BATCH / widths).next_multiple_of(BATCH_STEP).max(BATCH_STEP),
        }
    }

    fn outputs(&self, batch: &[Example]) -> Vec<Vec<f32>> {
        if self.compute.uses_kernels(self.layout) {
            return sparse::logits(&kernels::network(self.layout, &self.flat), batch);
        }
        let rows = batch.iter().cycle().take(batch.len().next_multiple_of(BATCH_STEP));
        let logits = self.forward(&Inputs::new(rows, self.compute));
        let values = download::<f32>(&logits);
        let rows = values.chunks(logits.size()[1] as usize);
        rows.zip(batch).map(|(row, example)| row[..example.outputs()].to_vec()).collect()
    }
}
