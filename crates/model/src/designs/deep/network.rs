//! The forward pass.

use tch::{Device, Kind, Tensor};

use super::squares;
use crate::Example;
use crate::facts::bags::{Bags, MoveSums};
use crate::parallel::in_shards;
use crate::tensors::Parameters;

pub struct Inputs {
    moves: MoveSums,
    /// A set for each position as a whole, and then two for each move.
    squares: Bags,
    positions: i64,
}

impl Inputs {
    pub fn new(examples: &[Example], device: Device) -> Self {
        let (features, squares): (Vec<_>, Vec<_>) =
            in_shards(examples, squares::encode).into_iter().unzip();
        let wholes = squares.iter().flatten().map(|each| &each.whole);
        let ends = squares.iter().flatten().flat_map(|each| &each.ends);
        Self {
            moves: MoveSums::new(&features, examples, device),
            squares: Bags::new(wholes.chain(ends).map(Vec::as_slice), device),
            positions: examples.len() as i64,
        }
    }

    pub fn forward(&self, parameters: &Parameters, layers: u32) -> Tensor {
        let [before, added, removed] = self.moves.of(&parameters["table"]); // each [moves, TABLE_WIDTH]
        let (change, moves) = (added - removed, before.size()[0]);
        let squares = self.squares.sums(&parameters["squares"]);
        let squares = squares.split_with_sizes([self.positions, 2 * moves], 0);
        let whole = squares[0].index_select(0, &self.moves.owners).repeat([1, 2]);
        let ends = whole + squares[1].view([moves, -1]); // [moves, 2 * TABLE_WIDTH]

        let linear = |name: &str, x: &Tensor| {
            let weight = &parameters[name];
            x.to_kind(weight.kind()).linear(weight, None::<Tensor>)
        };
        let mut x = linear("entry", &Tensor::cat(&[before + &change, change, ends], 1)); // [moves, width]
        for layer in 0..layers {
            let hidden = linear(&format!("blocks.{layer}.up"), &norm(&x)).relu().square();
            x = linear(&format!("blocks.{layer}.down"), &hidden) + x;
        }
        self.moves.padded(&linear("head", &norm(&x.to_kind(Kind::Float))))
    }
}

fn norm(x: &Tensor) -> Tensor {
    x.rms_norm([x.size()[1]], None::<Tensor>, 1e-5)
}
