//! What the sparse design reads on libtorch: its features, as the arguments of `embedding_bag`.

use outply_sparse::Features;
use tch::{Device, Tensor};

use crate::upload;

/// Sets of the table's rows, each of which is to be summed.
pub(crate) struct Bags {
    /// All sets, one after another.
    pub rows: Tensor,
    /// Where each begins.
    pub starts: Tensor,
}

impl Bags {
    fn new<'a>(sets: impl Iterator<Item = &'a [u16]>, device: Device) -> Self {
        let (mut rows, mut starts) = (Vec::new(), Vec::new());
        for set in sets {
            starts.push(rows.len() as i32);
            rows.extend(set.iter().map(|&row| i32::from(row)));
        }
        let [rows, starts] = [rows, starts].map(|all| upload(&all, device));
        Self { rows, starts }
    }
}

pub(crate) struct SparseInputs {
    /// A set for each position.
    pub shared: Bags,
    /// A set for each move.
    pub added: Bags,
    pub removed: Bags,
    /// `[moves]`: the position of each
    pub owners: Tensor,
    /// `[moves]`: the place of each among the padded outputs
    pub places: Tensor,
}

impl SparseInputs {
    pub fn new(shards: &[Features], places: impl Iterator<Item = usize>, device: Device) -> Self {
        let positions = || shards.iter().flat_map(Features::positions);
        let moves = || positions().flat_map(|(_, moves)| moves);
        let owners = (0..).zip(positions()).flat_map(|(at, (_, moves))| moves.map(move |_| at));
        let indices = |all: Vec<i64>| upload(&all, device);
        Self {
            shared: Bags::new(positions().map(|(rows, _)| rows), device),
            added: Bags::new(moves().map(|rows| rows.added), device),
            removed: Bags::new(moves().map(|rows| rows.removed), device),
            owners: indices(owners.collect()),
            places: indices(places.map(|place| place as i64).collect()),
        }
    }
}
