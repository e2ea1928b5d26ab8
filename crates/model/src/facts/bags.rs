//! The facts on libtorch, as the arguments of `embedding_bag`.

use tch::{Device, Tensor};

use super::Features;
use crate::{Example, upload};

/// Sets of a table's rows, each of which is to be summed.
pub struct Bags {
    /// All sets, one after another.
    rows: Tensor,
    /// Where each begins.
    starts: Tensor,
}

impl Bags {
    pub fn new<'a>(sets: impl Iterator<Item = &'a [u16]>, device: Device) -> Self {
        let (mut rows, mut starts) = (Vec::new(), Vec::new());
        for set in sets {
            starts.push(rows.len() as i32);
            rows.extend(set.iter().map(|&row| i32::from(row)));
        }
        let [rows, starts] = [rows, starts].map(|all| upload(&all, device));
        Self { rows, starts }
    }

    /// `[sets, width]`. Each call costs the backward pass a gradient of the whole table.
    pub fn sums(&self, table: &Tensor) -> Tensor {
        let no_weights = None::<Tensor>;
        Tensor::embedding_bag(table, &self.rows, &self.starts, false, 0, false, no_weights, false).0
    }
}

/// The facts of a batch's moves. The moves of all its examples are counted together, with no padding.
pub struct MoveSums {
    /// A set for each position, then the rows that each move adds, and then those that each removes.
    bags: Bags,
    /// `[moves]`: the position of each
    pub owners: Tensor,
    /// `[moves]`: the place of each among the padded outputs, which have this shape
    places: Tensor,
    shape: [i64; 2],
}

impl MoveSums {
    /// `shards` are the features of consecutive parts of `examples`.
    pub fn new(shards: &[Features], examples: &[Example], device: Device) -> Self {
        let positions = || shards.iter().flat_map(Features::positions);
        let moves = || positions().flat_map(|(_, moves)| moves);
        let changes = moves().map(|rows| rows.added).chain(moves().map(|rows| rows.removed));
        let columns = crate::example::columns(examples) as i64;
        let places = (0..).zip(examples).flat_map(|(row, example)| {
            (0..example.outputs() as i64).map(move |column| (row, row * columns + column))
        });
        let (owners, places): (Vec<i64>, Vec<i64>) = places.unzip();
        Self {
            bags: Bags::new(positions().map(|(rows, _)| rows).chain(changes), device),
            owners: upload(&owners, device),
            places: upload(&places, device),
            shape: [examples.len() as i64, columns],
        }
    }

    /// For each move, the sum of its position's rows, of those that it adds, and of those that it removes.
    pub fn of(&self, table: &Tensor) -> [Tensor; 3] {
        let moves = self.owners.size()[0];
        let sums = self.bags.sums(table).split_with_sizes([self.shape[0], moves, moves], 0);
        [sums[0].index_select(0, &self.owners), sums[1].shallow_clone(), sums[2].shallow_clone()]
    }

    /// From `[moves, channels]` to `[examples, most moves, channels]`.
    pub fn padded(&self, outputs: &Tensor) -> Tensor {
        let ([examples, columns], channels) = (self.shape, outputs.size()[1]);
        let zeros =
            outputs.new_zeros([examples * columns, channels], (outputs.kind(), outputs.device()));
        zeros.index_copy(0, &self.places, outputs).view([examples, columns, channels])
    }
}
