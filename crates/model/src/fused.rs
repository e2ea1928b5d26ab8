//! AdamW as a vector kernel, in one pass over the parameters, for an optimiser whose tensors are on a CPU.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use tch::Tensor;

use crate::parallel::{in_parallel, threads};
use crate::simd::{BLOCK, LANES};
use crate::tensors::{values, values_mut};

/// Added to every gradient. Most rows of the table get none in a step, and their moments would otherwise
/// decay into subnormal numbers, which some processors take a hundred times as long to multiply.
const FLOOR: f32 = 1e-16;

/// The numbers of one step of AdamW.
#[derive(Clone, Copy, Debug)]
pub struct AdamW {
    /// The learning rate.
    pub rate: f32,
    /// How slowly the mean of the gradient forgets, and the mean of its square.
    pub betas: [f32; 2],
    /// What those two means are divided by, to correct for their start at zero.
    pub corrections: [f32; 2],
    /// Added to the root of the mean square.
    pub epsilon: f32,
    /// The share of each parameter that is lost, for each unit of the rate.
    pub weight_decay: f32,
    /// Multiplies the gradient, to clip it.
    pub gradient_scale: f32,
}

/// Takes a step: updates the two moments and the parameters.
pub fn adamw(step: &AdamW, parameters: &mut Tensor, moments: &mut [Tensor; 2], gradient: &Tensor) {
    let all = [&*parameters, &moments[0], &moments[1], gradient].map(values);
    assert!(all.iter().all(|each| each.len() == gradient.numel()), "the tensors differ in length");
    let mut spans = all.map(<[f32]>::as_ptr_range);
    spans.sort_by_key(|span| span.start);
    assert!(spans.is_sorted_by(|a, b| a.end <= b.start), "the optimiser's tensors overlap");
    let length = part_length(gradient);
    let [first, second] = moments.each_mut().map(|moment| values_mut(moment).chunks_mut(length));
    let parts = values_mut(parameters).chunks_mut(length).zip(values(gradient).chunks(length));
    in_parallel(parts.zip(first.zip(second)), |((parameters, gradient), (first, second))| {
        dispatch!(Level::new(), simd => step.apply(simd, parameters, first, second, gradient));
    });
}

/// The norm of a vector of parameters.
pub fn norm(vector: &Tensor) -> f64 {
    let squares = in_parallel(values(vector).chunks(part_length(vector)), sum_of_squares);
    squares.into_iter().sum::<f64>().sqrt()
}

/// The length of each thread's part of a vector, whose own length must be a multiple of [`LANES`].
fn part_length(vector: &Tensor) -> usize {
    assert!(vector.numel().is_multiple_of(LANES));
    vector.numel().div_ceil(threads()).next_multiple_of(BLOCK)
}

impl AdamW {
    #[inline(always)]
    fn apply<S: Simd>(
        &self,
        simd: S,
        parameters: &mut [f32],
        first: &mut [f32],
        second: &mut [f32],
        gradient: &[f32],
    ) {
        let Self { rate, betas: [beta1, beta2], corrections, epsilon, .. } = *self;
        let (kept, stride) = (1.0 - rate * self.weight_decay, rate / corrections[0]);
        let (scale, unbias) = (self.gradient_scale, corrections[1].sqrt().recip());
        let moments = first.chunks_exact_mut(LANES).zip(second.chunks_exact_mut(LANES));
        let rest = parameters.chunks_exact_mut(LANES).zip(gradient.chunks_exact(LANES));
        for ((first, second), (parameters, gradient)) in moments.zip(rest) {
            let g = f32x16::from_slice(simd, gradient).mul_add(scale, FLOOR);
            let m = f32x16::from_slice(simd, first).mul_add(beta1, g * (1.0 - beta1));
            let v = f32x16::from_slice(simd, second).mul_add(beta2, g * g * (1.0 - beta2));
            let update = m * stride / v.sqrt().mul_add(unbias, epsilon);
            f32x16::from_slice(simd, parameters).mul_sub(kept, update).store_slice(parameters);
            m.store_slice(first);
            v.store_slice(second);
        }
    }
}

fn sum_of_squares(values: &[f32]) -> f64 {
    dispatch!(Level::new(), simd => {
        let mut total = 0.0;
        // Short runs are summed in fp32, and those sums in fp64.
        for run in values.chunks(64 * LANES) {
            let mut sums = f32x16::splat(simd, 0.0);
            for lanes in run.chunks_exact(LANES) {
                let lanes = f32x16::from_slice(simd, lanes);
                sums = lanes.mul_add(lanes, sums);
            }
            total += f64::from(sums.reduce_sum());
        }
        total
    })
}
