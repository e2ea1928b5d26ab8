//! The network on vector kernels: its forward and backward passes.

use fearless_simd::{Level, Simd, dispatch};

use super::{HEADS, HIDDEN, LOGIT_GAIN};
use crate::facts::Features;
use crate::seam::{Pass, Shard, Slices};
use crate::simd::{BLOCK, Block, LANES, Vector};

type Hidden<S> = Vector<S, { HIDDEN / LANES }>;

/// The gain of the policy's head, and of the value head.
const GAINS: [f32; 2] = [LOGIT_GAIN, 1.0];

/// The parameters, or their gradient.
struct Parts<T> {
    /// `[rows, width]`
    table: T,
    /// `[HIDDEN, width]`
    hidden_weight: T,
    /// `[HIDDEN]`
    hidden_bias: T,
    /// The policy's, and then the value head if there is one.
    heads: Vec<LastLayer<T>>,
}

/// A head's weights, which give one number for a move.
struct LastLayer<T> {
    /// `[width]`
    linear: T,
    /// `[HIDDEN]`
    output: T,
}

impl<T> Parts<T> {
    fn new(mut slices: Slices<T>) -> Self {
        let mut take = |prefix: &str, name: &str| slices.remove(&format!("{prefix}{name}"));
        let [table, hidden_weight, hidden_bias] = ["table", "hidden.weight", "hidden.bias"]
            .map(|name| take("", name).expect("every version has it"));
        let head = |prefix| {
            Some(LastLayer { linear: take(prefix, "linear")?, output: take(prefix, "output")? })
        };
        let heads = HEADS.into_iter().filter_map(head).collect();
        Self { table, hidden_weight, hidden_bias, heads }
    }
}

impl Shard for Features {
    fn forward<'a>(&'a self, parameters: Slices<&'a [f32]>) -> Box<dyn Pass + 'a> {
        Box::new(Activations::new(self, parameters, Level::new()))
    }
}

/// What a forward pass gives, and what it keeps for the backward pass.
pub struct Activations<'a> {
    instructions: Level,
    network: Network<'a>,
    /// For each move, the number that each head gives.
    outputs: Vec<f32>,
    /// `x` for each move.
    sums: Vec<f32>,
    /// `h` for each move.
    hidden: Vec<f32>,
}

impl<'a> Activations<'a> {
    /// Computes every move's outputs.
    pub fn new(features: &'a Features, parameters: Slices<&'a [f32]>, instructions: Level) -> Self {
        let weights = Parts::new(parameters);
        let width = weights.heads[0].linear.len();
        assert!(width.is_multiple_of(BLOCK), "the width {width} is not a multiple of {BLOCK}");
        let column =
            |input| std::array::from_fn(|unit| weights.hidden_weight[unit * width + input]);
        let transposed = (0..width).map(column).collect();
        let [mut outputs, mut sums, mut hidden] = [weights.heads.len(), width, HIDDEN]
            .map(|each| vec![0.0; each * features.move_count()]);
        let network = Network { features, width, weights, transposed };
        dispatch!(instructions, simd => {
            network.sum_rows(simd, &mut sums);
            network.dense_forward(simd, &sums, &mut hidden, &mut outputs);
        });
        Self { instructions, network, outputs, sums, hidden }
    }
}

impl Pass for Activations<'_> {
    fn outputs(&self) -> &[f32] {
        &self.outputs
    }

    fn backward(&self, slopes: &[f32], gradient: Slices<&mut [f32]>) {
        assert_eq!(slopes.len(), self.outputs.len(), "each output has one slope");
        let mut gradient = Parts::new(gradient);
        dispatch!(self.instructions, simd => self.network.backward(simd, self, slopes, &mut gradient));
    }
}

/// The network, as a view of its parameters and of its inputs.
struct Network<'a> {
    features: &'a Features,
    width: usize,
    weights: Parts<&'a [f32]>,
    /// `hidden_weight` as `[width, HIDDEN]`, so that the forward pass needs no sum across a register.
    transposed: Vec<[f32; HIDDEN]>,
}

impl Network<'_> {
    #[inline(always)]
    fn sum_rows<S: Simd>(&self, simd: S, sums: &mut [f32]) {
        let (mut first_move, mut position) = (0, vec![[0.0; BLOCK]; self.width / BLOCK]);
        for (shared, moves) in self.features.positions() {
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
    fn dense_forward<S: Simd>(
        &self,
        simd: S,
        sums: &[f32],
        hidden: &mut [f32],
        outputs: &mut [f32],
    ) {
        let moves = sums.chunks_exact(self.width).zip(hidden.chunks_exact_mut(HIDDEN));
        let heads = &self.weights.heads;
        for ((sums, hidden), outputs) in moves.zip(outputs.chunks_exact_mut(heads.len())) {
            // Two partial sums, since one would wait for each multiplication in turn.
            let mut even = Hidden::load(simd, self.weights.hidden_bias);
            let mut odd = Hidden::splat(simd, 0.0);
            for start in (0..self.width).step_by(BLOCK) {
                let (x, mut active) = (Block::load(simd, &sums[start..]), [0.0; BLOCK]);
                for (head, output) in heads.iter().zip(&mut *outputs) {
                    *output += x.dot(Block::load(simd, &head.linear[start..]));
                }
                x.relu().store(&mut active);
                let columns = self.transposed[start..][..BLOCK].as_chunks::<2>().0;
                for (inputs, columns) in active.as_chunks::<2>().0.iter().zip(columns) {
                    even = even.add_scaled(inputs[0], Hidden::load(simd, &columns[0]));
                    odd = odd.add_scaled(inputs[1], Hidden::load(simd, &columns[1]));
                }
            }
            let h = even.add(odd).relu();
            h.store(hidden);
            for ((head, output), gain) in heads.iter().zip(outputs).zip(GAINS) {
                *output = gain * (h.dot(Hidden::load(simd, head.output)) + *output);
            }
        }
    }

    #[inline(always)]
    fn backward<S: Simd>(
        &self,
        simd: S,
        activations: &Activations,
        slopes: &[f32],
        gradient: &mut Parts<&mut [f32]>,
    ) {
        let (weights, width) = (&self.weights, self.width);
        let saved =
            activations.sums.chunks_exact(width).zip(activations.hidden.chunks_exact(HIDDEN));
        let mut saved = saved.zip(slopes.chunks_exact(weights.heads.len()));
        let mut position = vec![[0.0; BLOCK]; width / BLOCK];
        for (shared, moves) in self.features.positions() {
            position.fill([0.0; BLOCK]);
            for (rows, ((sums, hidden), slopes)) in moves.zip(&mut saved) {
                let slopes = || slopes.iter().zip(GAINS).map(|(slope, gain)| slope * gain);
                let (h, mut of_h) = (Hidden::load(simd, hidden), Hidden::splat(simd, 0.0));
                for ((head, own), slope) in
                    weights.heads.iter().zip(&mut gradient.heads).zip(slopes())
                {
                    h.add_to(simd, slope, own.output);
                    of_h = of_h.add_scaled(slope, Hidden::load(simd, head.output));
                }
                let mut of_units = [0.0; HIDDEN];
                of_h.store(&mut of_units);
                of_h.where_positive(h).add_to(simd, 1.0, gradient.hidden_bias);
                let (mut active, mut count) = ([0; HIDDEN], 0);
                for (unit, &value) in hidden.iter().enumerate() {
                    active[count % HIDDEN] = unit;
                    count += usize::from(value > 0.0);
                }

                for (block, start) in (0..width).step_by(BLOCK).enumerate() {
                    let input = Block::load(simd, &sums[start..]).relu();
                    for &unit in &active[..count] {
                        let row = &mut gradient.hidden_weight[unit * width + start..];
                        input.add_to(simd, of_units[unit], row);
                    }
                    let mut back = Block::splat(simd, 0.0);
                    for &unit in &active[..count] {
                        let row = Block::load(simd, &weights.hidden_weight[unit * width + start..]);
                        back = back.add_scaled(of_units[unit], row);
                    }
                    let x = Block::load(simd, &sums[start..]);
                    back = back.where_positive(x);
                    for ((head, own), slope) in
                        weights.heads.iter().zip(&mut gradient.heads).zip(slopes())
                    {
                        x.add_to(simd, slope, &mut own.linear[start..]);
                        back = back.add_scaled(slope, Block::load(simd, &head.linear[start..]));
                    }
                    back.add_to(simd, 1.0, &mut position[block]);
                    self.scatter(simd, back, 1.0, rows.added, &mut gradient.table[start..]);
                    self.scatter(simd, back, -1.0, rows.removed, &mut gradient.table[start..]);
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
