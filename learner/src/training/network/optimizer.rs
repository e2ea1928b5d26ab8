//! AdamW and Muon over one flat vector of parameters.

use std::collections::BTreeMap;

use outply_model::fused::{self, AdamW};
use outply_model::{Compute, Layout, Matrix, ModelError, read_tensors, upload, write_tensors};
use outply_run::config;
use serde::{Deserialize, Serialize};
use tch::{Device, Kind, Tensor};

const MOMENTS: [&str; 2] = ["first_moment.", "second_moment."];

/// Brings the singular values of wide matrices, `[matrices, rows, columns]`, near 1, by five steps of
/// Muon's Newton-Schulz iteration.
fn orthogonalise(matrices: &Tensor, precision: Kind) -> Tensor {
    let norms = matrices.norm_scalaropt_dim(2, [1, 2], true);
    let mut x = (matrices / (norms + 1e-12)).to_kind(precision);
    for _ in 0..5 {
        let gram = x.bmm(&x.transpose(1, 2));
        x = x.baddbmm(&gram.baddbmm(&gram, &gram, -4.775, 2.0315), &x, 3.4445, 1.0);
    }
    x.to_kind(Kind::Float)
}

/// tch's own optimisers cannot save their state, and its clipping lets NaN through.
pub struct Optimizer {
    layout: Layout,
    /// Muon's matrices, by shape: the places of their numbers in the flat vector, `[matrices, rows, columns]`,
    /// with the tall ones transposed.
    matrices: Vec<Tensor>,
    /// What Muon orthogonalises in. Only a GPU gains by bf16.
    precision: Kind,
    settings: config::Optimizer,
    /// The running means of the gradient and of its square.
    moments: [Tensor; 2],
    /// Whether a vector kernel takes the steps, and not libtorch.
    is_fused: bool,
    updates: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    updates: u64,
}

impl Optimizer {
    pub fn new(settings: &config::Optimizer, layout: Layout, compute: Compute) -> Self {
        let zeros =
            || Tensor::zeros(layout.parameter_count() as i64, (Kind::Float, compute.device()));
        let mut by_shape = BTreeMap::<_, Vec<Tensor>>::new();
        for Matrix { offset, rows, columns } in
            layout.matrices().into_iter().filter(|_| settings.muon > 0.0)
        {
            let places = Tensor::arange(rows * columns, (Kind::Int64, compute.device())) + offset;
            let places = places.view([rows, columns]);
            let wide = if rows > columns { places.tr() } else { places };
            by_shape.entry(wide.size()).or_default().push(wide);
        }
        let matrices = by_shape.values().map(|alike| Tensor::stack(alike, 0)).collect();
        let (moments, is_fused) = ([zeros(), zeros()], layout.uses_kernels(compute));
        let precision = if compute.has_gpu_paths() { compute.kind() } else { Kind::Float };
        Self {
            layout,
            matrices,
            precision,
            settings: settings.clone(),
            moments,
            is_fused,
            updates: 0,
        }
    }

    /// A gradient's norm, as one number on its device.
    pub fn norm(&self, gradient: &Tensor) -> Tensor {
        if self.is_fused {
            upload(&[fused::norm(gradient)], Device::Cpu)
        } else {
            gradient.norm().view(1).to_kind(Kind::Double)
        }
    }

    /// Clips the gradient, whose `norm` must be finite, and moves the parameters.
    pub fn step(&mut self, parameters: &mut Tensor, gradient: &Tensor, norm: f64, rate: f64) {
        self.updates += 1;
        let config::Optimizer { beta1, beta2, epsilon, weight_decay, max_gradient_norm, .. } =
            self.settings;
        let scale = (max_gradient_norm / norm).min(1.0);
        let corrections = [beta1, beta2].map(|beta| 1.0 - beta.powf(self.updates as f64));
        if self.is_fused {
            let step = AdamW {
                rate: rate as f32,
                betas: [beta1 as f32, beta2 as f32],
                corrections: corrections.map(|each| each as f32),
                epsilon: epsilon as f32,
                weight_decay: weight_decay as f32,
                gradient_scale: scale as f32,
            };
            fused::adamw(&step, parameters, &mut self.moments, gradient);
        } else {
            self.step_on_libtorch(parameters, &(gradient * scale), rate, corrections);
        }
    }

    fn step_on_libtorch(
        &mut self,
        parameters: &mut Tensor,
        gradient: &Tensor,
        rate: f64,
        [first_bias, second_bias]: [f64; 2],
    ) {
        let _untracked = tch::no_grad_guard();
        let config::Optimizer { muon, beta1, beta2, epsilon, weight_decay, .. } = self.settings;
        let [first, second] = &mut self.moments;
        let _ = first.lerp_(gradient, 1.0 - beta1);
        let _ = second.lerp_(&gradient.square(), 1.0 - beta2);
        let std = (&*second / second_bias).sqrt_() + epsilon;
        let mut update = &*first / std / first_bias;
        let ahead = gradient.lerp(first, beta1);
        for places in &self.matrices {
            // An orthogonal matrix scaled by this has the size of a typical AdamW update.
            let scale = 0.2 * (places.size()[2] as f64).sqrt();
            let direction = orthogonalise(&ahead.take(places), self.precision);
            let _ = update.put_(places, &(direction * (muon * scale)), false);
        }
        *parameters *= 1.0 - rate * weight_decay;
        *parameters -= update * rate;
    }

    pub fn to_safetensors(&self) -> Vec<u8> {
        let moments = [(MOMENTS[0], &self.moments[0]), (MOMENTS[1], &self.moments[1])];
        write_tensors(self.layout, &Header { updates: self.updates }, &moments)
    }

    pub fn restore(&mut self, file: &[u8]) -> Result<(), ModelError> {
        let (Header { updates }, moments) = read_tensors(file, self.layout, MOMENTS)?;
        let device = self.moments[0].device();
        self.moments = moments.map(|moment| upload(&moment, device));
        self.updates = updates;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use outply_model::Design;
    use tch::nn::{OptimizerConfig, VarStore};

    use super::*;

    fn wave(length: i64, phase: i32) -> Tensor {
        (Tensor::arange(length, (Kind::Float, Device::Cpu)) * 0.7 + f64::from(phase)).sin()
    }

    fn take_step(optimizer: &mut Optimizer, parameters: &mut Tensor, gradient: &Tensor) {
        let norm = optimizer.norm(gradient).double_value(&[0]);
        optimizer.step(parameters, gradient, norm, 0.1);
    }

    fn layouts() -> [Layout; 2] {
        ["attention", "sparse"].map(|name| Layout::smallest(Design::named(name)))
    }

    /// The first layout's steps are taken on libtorch, and the second's by the kernel.
    #[test]
    fn steps_equal_those_of_libtorchs_adamw_with_clipping() {
        for layout in layouts() {
            let length = layout.parameter_count() as i64;
            let store = VarStore::new(Device::Cpu);
            let theirs = store.root().var_copy("w", &wave(length, 0));
            let adamw = tch::nn::AdamW::default().wd(0.01).eps(1e-5);
            let mut libtorch = adamw.build(&store, 0.1).unwrap();
            let mut ours = wave(length, 0);
            let mut settings = config::Optimizer::default();
            (settings.muon, settings.epsilon) = (0.0, 1e-5);
            let mut optimizer = Optimizer::new(&settings, layout, Compute::cpu());
            for step in 1..20 {
                // Its norm is 0, 0.85 or 1.7, so that only some steps are clipped.
                let size = f64::from(step % 3) * 1.2 / (length as f64).sqrt();
                let gradient = wave(length, step) * size;
                libtorch.backward_step_clip_norm(&(&theirs * &gradient).sum(None), 1.0);
                take_step(&mut optimizer, &mut ours, &gradient);
            }
            assert!(ours.allclose(&theirs, 0.0, 1e-4, false), "{layout}");
        }
    }

    #[test]
    fn a_restored_optimiser_takes_the_same_next_step() {
        for layout in layouts() {
            let length = layout.parameter_count() as i64;
            let new = || Optimizer::new(&config::Optimizer::default(), layout, Compute::cpu());
            let (mut weights, mut first, mut second) = (wave(length, 0), new(), new());
            take_step(&mut first, &mut weights, &wave(length, 1));
            let mut copy = weights.copy();
            second.restore(&first.to_safetensors()).unwrap();
            take_step(&mut first, &mut weights, &wave(length, 3));
            take_step(&mut second, &mut copy, &wave(length, 3));
            assert!(weights.equal(&copy));
        }
    }

    #[test]
    fn an_orthogonalised_matrix_is_near_the_polar_factor_of_its_svd() {
        let matrix = wave(8 * 24, 0).pow_tensor_scalar(3).view([1, 8, 24])
            + Tensor::eye_m(8, 24, (Kind::Float, Device::Cpu));
        let (u, _, v) = matrix.svd(true, true);
        for precision in [Kind::Float, Kind::BFloat16] {
            let error = orthogonalise(&matrix, precision) - u.bmm(&v.transpose(1, 2));
            let distance = error.svd(true, false).1.max();
            assert!(distance.double_value(&[]) < 0.35, "{precision:?}: {distance:?}");
        }
    }
}
