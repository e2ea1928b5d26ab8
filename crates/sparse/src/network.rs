//! The forward and backward passes.
//!
//! ```text
//! x     = the sum of the table's rows for the facts after a move       [width]
//! h     = relu(hidden_weight · relu(x) + hidden_bias)                  [HIDDEN]
//! logit = LOGIT_GAIN * (output · h + linear · x)
//! ```

use fearless_simd::{Simd, dispatch};

use crate::vector::{Block, LANES, Vector};
use crate::{BLOCK, Features, InstructionSet, ROWS};

/// The size of the dense layer.
pub const HIDDEN: usize = 32;
/// Logits span tens of nats, which the last layer reaches sooner with this gain.
pub const LOGIT_GAIN: f32 = 4.0;

type Hidden<S> = Vector<S, { HIDDEN / LANES }>;

/// The parts of a flat vector of parameters, or of their gradient, in the order that they lie in it.
struct Parts<T> {
    /// `[ROWS, width]`
    table: T,
    /// `[width]`
    linear: T,
    /// `[HIDDEN, width]`
    hidden_weight: T,
    /// `[HIDDEN]`
    hidden_bias: T,
    /// `[HIDDEN]`
    output: T,
}

impl<T> Parts<T> {
    /// `take` cuts the next so many numbers off the vector.
    fn new(width: usize, mut take: impl FnMut(usize) -> Option<T>) -> Self {
        let [table, linear, hidden_weight, hidden_bias, output] =
            [ROWS * width, width, HIDDEN * width, HIDDEN, HIDDEN]
                .map(|length| take(length).expect("the vector holds every parameter"));
        Self { table, linear, hidden_weight, hidden_bias, output }
    }
}

/// What a forward pass gives, and what it keeps for the backward pass.
#[derive(Clone, Debug, Default)]
pub struct Activations {
    logits: Vec<f32>,
    /// `x` for each move.
    sums: Vec<f32>,
    /// `h` for each move.
    hidden: Vec<f32>,
}

impl Activations {
    /// One for each move, in the order of the features.
    pub fn logits(&self) -> &[f32] {
        &self.logits
    }
}

/// The network, as a view of one flat vector of parameters.
pub struct Network<'a> {
    instructions: InstructionSet,
    width: usize,
    weights: Parts<&'a [f32]>,
    /// `hidden_weight` as `[width, HIDDEN]`, so that the forward pass needs no sum across a register.
    transposed: Vec<[f32; HIDDEN]>,
}

impl<'a> Network<'a> {
    /// Lays the network over its parameters.
    ///
    /// # Panics
    ///
    /// If `width` is not a multiple of [`BLOCK`], or `parameters` is too short for it.
    pub fn new(width: usize, mut parameters: &'a [f32], instructions: InstructionSet) -> Self {
        assert!(width.is_multiple_of(BLOCK), "the width {width} is not a multiple of {BLOCK}");
        let weights = Parts::new(width, |length| parameters.split_off(..length));
        let column =
            |input| std::array::from_fn(|unit| weights.hidden_weight[unit * width + input]);
        Self { instructions, width, transposed: (0..width).map(column).collect(), weights }
    }

    /// Computes the logit of every move.
    pub fn forward(&self, features: &Features, activations: &mut Activations) {
        let moves = features.move_count();
        activations.logits.resize(moves, 0.0);
        activations.sums.resize(moves * self.width, 0.0);
        activations.hidden.resize(moves * HIDDEN, 0.0);
        dispatch!(self.instructions.0, simd => {
            self.sum_rows(simd, features, &mut activations.sums);
            self.dense_forward(simd, activations);
        });
    }

    /// Adds to `gradient` that of the parameters, given `slopes`, the gradient of the logits.
    pub fn backward(
        &self,
        features: &Features,
        activations: &Activations,
        slopes: &[f32],
        mut gradient: &mut [f32],
    ) {
        assert_eq!(slopes.len(), features.move_count(), "each move has one slope");
        let mut gradient = Parts::new(self.width, |length| gradient.split_off_mut(..length));
        dispatch!(self.instructions.0, simd => {
            self.backward_inline(simd, features, activations, slopes, &mut gradient);
        });
    }

    #[inline(always)]
    fn sum_rows<S: Simd>(&self, simd: S, features: &Features, sums: &mut [f32]) {
        let (mut first_move, mut position) = (0, vec![[0.0; BLOCK]; self.width / BLOCK]);
        for (shared, moves) in features.positions() {
            for (block, start) in (0..self.width).step_by(BLOCK).enumerate() {
                let zero = Block::splat(simd, 0.0);
                self.add_rows(simd, zero, start, shared, &[]).store(&mut position[block]);
            }
            for rows in moves {
                for (block, start) in (0..self.width).step_by(BLOCK).enumerate() {
                    let before = Block::load(simd, &position[block]);
                    let after = self.add_rows(simd, before, start, rows.added, rows.removed);
                    after.store(&mut sums[first_move * self.width + start..]);
                }
                first_move += 1;
            }
        }
    }

    /// Adds some rows of the table to `sum` and takes others away, for the block of columns at `start`.
    #[inline(always)]
    fn add_rows<S: Simd>(
        &self,
        simd: S,
        mut sum: Block<S>,
        start: usize,
        added: &[u16],
        removed: &[u16],
    ) -> Block<S> {
        let columns = &self.weights.table[start..];
        for &row in added {
            sum = sum.add(Block::load(simd, &columns[usize::from(row) * self.width..]));
        }
        for &row in removed {
            sum = sum.sub(Block::load(simd, &columns[usize::from(row) * self.width..]));
        }
        sum
    }

    #[inline(always)]
    fn dense_forward<S: Simd>(&self, simd: S, activations: &mut Activations) {
        let Activations { logits, sums, hidden } = activations;
        let moves = sums.chunks_exact(self.width).zip(hidden.chunks_exact_mut(HIDDEN));
        for ((sums, hidden), logit) in moves.zip(logits) {
            // Two partial sums, since one would wait for each multiplication in turn.
            let mut even = Hidden::load(simd, self.weights.hidden_bias);
            let (mut odd, mut linear) = (Hidden::splat(simd, 0.0), 0.0);
            for start in (0..self.width).step_by(BLOCK) {
                let (x, mut active) = (Block::load(simd, &sums[start..]), [0.0; BLOCK]);
                linear += x.dot(Block::load(simd, &self.weights.linear[start..]));
                x.relu().store(&mut active);
                let columns = self.transposed[start..][..BLOCK].as_chunks::<2>().0;
                for (inputs, columns) in active.as_chunks::<2>().0.iter().zip(columns) {
                    even = even.add_scaled(inputs[0], Hidden::load(simd, &columns[0]));
                    odd = odd.add_scaled(inputs[1], Hidden::load(simd, &columns[1]));
                }
            }
            let h = even.add(odd).relu();
            h.store(hidden);
            *logit = LOGIT_GAIN * (h.dot(Hidden::load(simd, self.weights.output)) + linear);
        }
    }

    #[inline(always)]
    fn backward_inline<S: Simd>(
        &self,
        simd: S,
        features: &Features,
        activations: &Activations,
        slopes: &[f32],
        gradient: &mut Parts<&mut [f32]>,
    ) {
        let (weights, width) = (&self.weights, self.width);
        let saved =
            activations.sums.chunks_exact(width).zip(activations.hidden.chunks_exact(HIDDEN));
        let (mut saved, mut position) = (saved.zip(slopes), vec![[0.0; BLOCK]; width / BLOCK]);
        for (shared, moves) in features.positions() {
            position.fill([0.0; BLOCK]);
            for (rows, ((sums, hidden), &slope)) in moves.zip(&mut saved) {
                if slope == 0.0 {
                    continue;
                }
                let (slope, h) = (slope * LOGIT_GAIN, Hidden::load(simd, hidden));
                h.add_to(simd, slope, gradient.output);
                let units = Hidden::load(simd, weights.output).where_positive(h);
                units.add_to(simd, slope, gradient.hidden_bias);
                let (mut active, mut count) = ([0; HIDDEN], 0);
                for (unit, &value) in hidden.iter().enumerate() {
                    active[count % HIDDEN] = unit;
                    count += usize::from(value > 0.0);
                }

                for (block, start) in (0..width).step_by(BLOCK).enumerate() {
                    let x = Block::load(simd, &sums[start..]);
                    x.add_to(simd, slope, &mut gradient.linear[start..]);
                    let input = x.relu();
                    for &unit in &active[..count] {
                        let row = &mut gradient.hidden_weight[unit * width + start..];
                        input.add_to(simd, slope * weights.output[unit], row);
                    }
                    let mut back = Block::splat(simd, 0.0);
                    for &unit in &active[..count] {
                        let row = Block::load(simd, &weights.hidden_weight[unit * width + start..]);
                        back = back.add_scaled(weights.output[unit], row);
                    }
                    let back = back.where_positive(Block::load(simd, &sums[start..]));
                    let back = back.add(Block::load(simd, &weights.linear[start..]));
                    back.add_to(simd, slope, &mut position[block]);
                    self.scatter(simd, back, slope, rows.added, &mut gradient.table[start..]);
                    self.scatter(simd, back, -slope, rows.removed, &mut gradient.table[start..]);
                }
            }
            for (block, start) in (0..width).step_by(BLOCK).enumerate() {
                let back = Block::load(simd, &position[block]);
                self.scatter(simd, back, 1.0, shared, &mut gradient.table[start..]);
            }
        }
    }

    /// Adds `factor * back` to some rows of a block of the table's columns.
    #[inline(always)]
    fn scatter<S: Simd>(
        &self,
        simd: S,
        back: Block<S>,
        factor: f32,
        rows: &[u16],
        columns: &mut [f32],
    ) {
        for &row in rows {
            back.add_to(simd, factor, &mut columns[usize::from(row) * self.width..]);
        }
    }
}
