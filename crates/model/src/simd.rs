//! What all vector kernels share: the instruction set, and the block of numbers that they keep in registers.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16};

/// A network's width is a multiple of this: eight AVX2 registers, or four of AVX-512.
pub const BLOCK: usize = 64;
pub const LANES: usize = 16;

/// Where the kernels run, for people to read. They use the widest instructions that this processor has.
pub fn describe() -> String {
    let instructions = match Level::new() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "AVX2",
        _ => "portable",
    };
    format!("cpu ({instructions} kernels)")
}

/// `N` times [`LANES`] numbers, in registers.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd, const N: usize>([f32x16<S>; N]);

pub type Block<S> = Vector<S, { BLOCK / LANES }>;

impl<S: Simd, const N: usize> Vector<S, N> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self([f32x16::splat(simd, value); N])
    }

    /// Reads the first numbers of a slice.
    #[inline(always)]
    pub fn load(simd: S, values: &[f32]) -> Self {
        let (mut vector, values) = (Self::splat(simd, 0.0), &values[..N * LANES]);
        for part in 0..N {
            vector.0[part] = f32x16::from_slice(simd, &values[part * LANES..][..LANES]);
        }
        vector
    }

    /// Writes the first numbers of a slice.
    #[inline(always)]
    pub fn store(self, values: &mut [f32]) {
        let values = &mut values[..N * LANES];
        for part in 0..N {
            self.0[part].store_slice(&mut values[part * LANES..][..LANES]);
        }
    }

    #[inline(always)]
    fn zip(mut self, other: Self, combine: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>) -> Self {
        for part in 0..N {
            self.0[part] = combine(self.0[part], other.0[part]);
        }
        self
    }

    /// `self + factor * other`
    #[inline(always)]
    pub fn add_scaled(self, factor: f32, other: Self) -> Self {
        self.zip(
            other,
            #[inline(always)]
            |sum, each| each.mul_add(factor, sum),
        )
    }

    #[inline(always)]
    pub fn add(self, other: Self) -> Self {
        self.zip(
            other,
            #[inline(always)]
            |a, b| a + b,
        )
    }

    #[inline(always)]
    pub fn sub(self, other: Self) -> Self {
        self.zip(
            other,
            #[inline(always)]
            |a, b| a - b,
        )
    }

    #[inline(always)]
    pub fn relu(self) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |a, _| a.max(0.0),
        )
    }

    /// Keeps the numbers where `inputs` is positive: the backward pass of [`Self::relu`].
    #[inline(always)]
    pub fn where_positive(self, inputs: Self) -> Self {
        self.zip(
            inputs,
            #[inline(always)]
            |kept, input| input.simd_gt(0.0).select(kept, kept * 0.0),
        )
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32 {
        let mut sums = self.0[0] * other.0[0];
        for part in 1..N {
            sums = self.0[part].mul_add(other.0[part], sums);
        }
        sums.reduce_sum()
    }

    /// Adds `factor * self` to the first numbers of a slice.
    #[inline(always)]
    pub fn add_to(self, simd: S, factor: f32, values: &mut [f32]) {
        Self::load(simd, values).add_scaled(factor, self).store(values);
    }
}
