//! Weights that are ready to play.

use outply_game::Game;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tch::{Device, Tensor};

use crate::architecture::Start;
use crate::file::{read_model, write_model};
use crate::{Architecture, Compute, Example, Inputs, ModelError, Network};

/// Positions in one forward pass on a CPU. More would push the activations out of its cache.
const CPU_BATCH: usize = 32;
const GPU_BATCH: usize = 1024;
/// Batches are padded to a multiple of this, because oneDNN compiles a kernel for each shape it meets.
const BATCH_STEP: usize = 4;

/// A network with fixed weights.
pub struct Policy {
    architecture: Architecture,
    compute: Compute,
    flat: Tensor,
    network: Network,
}

impl Policy {
    /// A policy with a copy of the parameters in `flat`.
    pub fn new(architecture: Architecture, flat: &Tensor, compute: Compute) -> Self {
        let flat = flat.detach().to_device(compute.device()).copy();
        Self { architecture, compute, network: Network::new(architecture, &flat, compute), flat }
    }

    /// An untrained policy. A seed gives the same weights on any device.
    pub fn random(architecture: Architecture, seed: u64, compute: Compute) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut values = Vec::new();
        for parameter in architecture.parameters() {
            values.extend((0..parameter.len()).map(|_| match parameter.start {
                Start::Constant(value) => value,
                Start::Uniform(bound) => rng.random_range(-bound..bound),
            }));
        }
        Self::new(architecture, &Tensor::from_slice(&values), compute)
    }

    /// Reads a model file.
    pub fn from_safetensors(bytes: &[u8], compute: Compute) -> Result<Self, ModelError> {
        let (info, values) = read_model(bytes)?;
        Ok(Self::new(info.architecture, &Tensor::from_slice(&values), compute))
    }

    /// The model file of these weights, as of a training step.
    pub fn to_safetensors(&self, step: u64) -> Vec<u8> {
        write_model(self.architecture, step, &self.flat)
    }

    /// A copy for another thread.
    pub fn duplicate(&self) -> Self {
        Self::new(self.architecture, &self.flat, self.compute)
    }

    /// The dimensions of the network.
    pub fn architecture(&self) -> Architecture {
        self.architecture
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
        self.network.forward(inputs)
    }

    /// The loss of predicting a game's first legal move, and then its gradient: numbers by which two
    /// devices can be compared.
    pub fn loss_and_gradient(&self, game: &Game) -> Vec<f32> {
        let tracked = self.flat.detach().set_requires_grad(true);
        let inputs = Inputs::new([&Example::legal(game)], self.compute);
        let logits = Network::new(self.architecture, &tracked, self.compute).forward(&inputs);
        let loss = -logits.log_softmax(-1, None).get(0).narrow(0, 0, 1);
        loss.backward();
        Vec::try_from(Tensor::cat(&[loss.detach(), tracked.grad()], 0))
            .expect("it is one row of fp32")
    }

    /// For each game, a logit for each of its legal moves.
    pub fn logits(&self, games: &[&Game]) -> Vec<Vec<f32>> {
        self.logits_of(&games.iter().map(|game| Example::legal(game)).collect::<Vec<_>>())
    }

    /// For each example, a logit for each of its moves.
    pub fn logits_of(&self, examples: &[Example]) -> Vec<Vec<f32>> {
        let limit = if self.compute.is_cuda() { GPU_BATCH } else { CPU_BATCH };
        let mut all = Vec::with_capacity(examples.len());
        for batch in examples.chunks(limit) {
            let rows = batch.iter().cycle().take(batch.len().next_multiple_of(BATCH_STEP));
            let logits = self.forward(&Inputs::new(rows, self.compute)).to_device(Device::Cpu);
            let count = logits.numel();
            let mut values = vec![0f32; count];
            logits.copy_data(&mut values, count);
            let rows = values.chunks(logits.size()[1] as usize);
            all.extend(rows.zip(batch).map(|(row, example)| row[..example.moves().len()].to_vec()));
        }
        all
    }
}
