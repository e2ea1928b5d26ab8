//! The optimiser's step, in one pass over the parameters.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use crate::sparse::InstructionSet;
use crate::sparse::vector::LANES;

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

impl AdamW {
    /// Updates the two moments and the parameters. The slices have one length, a multiple of 16.
    pub fn step(
        &self,
        parameters: &mut [f32],
        [first, second]: [&mut [f32]; 2],
        gradient: &[f32],
        instructions: InstructionSet,
    ) {
        let lengths = [first.len(), second.len(), gradient.len()];
        assert!(lengths == [parameters.len(); 3] && parameters.len().is_multiple_of(LANES));
        dispatch!(instructions.0, simd => self.step_inline(simd, parameters, first, second, gradient));
    }

    #[inline(always)]
    fn step_inline<S: Simd>(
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

/// The square of a vector's norm. Its length is a multiple of 16.
pub fn sum_of_squares(values: &[f32], instructions: InstructionSet) -> f64 {
    assert!(values.len().is_multiple_of(LANES));
    dispatch!(instructions.0, simd => {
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
