//! The network on libtorch, with its features as the arguments of `embedding_bag`.

use outply_sparse::{Features, LOGIT_GAIN};
use tch::{Device, Tensor};

use super::{DESIGN, HEADS};
use crate::parallel::in_shards;
use crate::seam::Definition;
use crate::tensors::Parameters;
use crate::{Example, Shape, upload};

/// Sets of the table's rows, each of which is to be summed.
struct Bags {
    /// All sets, one after another.
    rows: Tensor,
    /// Where each begins.
    starts: Tensor,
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

    fn sums(&self, table: &Tensor) -> Tensor {
        let no_weights = None::<Tensor>;
        Tensor::embedding_bag(table, &self.rows, &self.starts, false, 0, false, no_weights, false).0
    }
}

pub struct Inputs {
    /// A set for each position.
    shared: Bags,
    /// A set for each move.
    added: Bags,
    removed: Bags,
    /// `[moves]`: the position of each
    owners: Tensor,
    /// `[moves]`: the place of each in the outputs, which have this shape
    places: Tensor,
    outputs: [i64; 2],
    has_values: bool,
}

impl Inputs {
    pub fn new(shape: Shape, examples: &[Example], device: Device) -> Self {
        let shards = in_shards(examples, |shard| super::features(shape, shard));
        let positions = || shards.iter().flat_map(Features::positions);
        let moves = || positions().flat_map(|(_, moves)| moves);
        let columns = examples.iter().map(Example::outputs).fold(1, usize::max) as i64;
        let places = (0..).zip(examples).flat_map(|(row, example)| {
            (0..example.outputs() as i64).map(move |column| (row, row * columns + column))
        });
        let (owners, places): (Vec<i64>, Vec<i64>) = places.unzip();
        Self {
            shared: Bags::new(positions().map(|(rows, _)| rows), device),
            added: Bags::new(moves().map(|rows| rows.added), device),
            removed: Bags::new(moves().map(|rows| rows.removed), device),
            owners: upload(&owners, device),
            places: upload(&places, device),
            outputs: [examples.len() as i64, columns],
            has_values: DESIGN.has_values(shape),
        }
    }

    pub fn forward(&self, parameters: &Parameters) -> Tensor {
        let table = &parameters["table"];
        let before = self.shared.sums(table).index_select(0, &self.owners); // [moves, width]
        let x = before + self.added.sums(table) - self.removed.sums(table);
        let hidden = parameters.linear("hidden", &x.relu()).relu();
        let zeros = Tensor::zeros(self.outputs, (x.kind(), x.device()));
        let head = |prefix: &str| {
            let weights = |name: &str| &parameters[&format!("{prefix}{name}")];
            zeros.put(
                &self.places,
                &(hidden.mv(weights("output")) + x.mv(weights("linear"))),
                false,
            )
        };
        let logits = head(HEADS[0]) * f64::from(LOGIT_GAIN);
        if self.has_values { Tensor::stack(&[logits, head(HEADS[1])], 2) } else { logits }
    }
}
