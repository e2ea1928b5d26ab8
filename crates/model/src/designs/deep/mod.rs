//! A residual MLP on each move, for runs that have many labels. It reads the facts of the sparse design, and
//! keeps apart what that sums together: the position after the move, the change, and the move's two squares.

#[cfg(feature = "libtorch")]
mod network;
pub mod squares;

use self::squares::FACTS;
use crate::parameter::{Parameter, Start};
use crate::seam::{CORE_FLOPS, Definition, MOVES};
use crate::{Architecture, Head, Shape, Size, facts};

/// The length of a row of either table.
const TABLE_WIDTH: i64 = 128;
/// The vectors of that length that describe a move.
const PARTS: i64 = 4;

pub struct Deep;
pub const DESIGN: Deep = Deep;

impl Definition for Deep {
    fn recipe(&self) -> &'static str {
        include_str!("recipe.toml")
    }

    fn dimensions(&self) -> &'static [&'static str] {
        &["width", "layers"]
    }

    fn architecture(&self, _size: Size) -> Architecture {
        Architecture { layers: 4, width: 64, heads: 1, mlp_ratio: 2 }
    }

    fn has_values(&self, shape: Shape) -> bool {
        shape.head == Head::Moves
    }

    fn parameters(&self, shape: Shape) -> Vec<Parameter> {
        let width = i64::from(shape.architecture.width);
        let hidden = width * i64::from(shape.architecture.mlp_ratio);
        let table = |name, rows: usize| {
            Parameter::new(name, [rows as i64, TABLE_WIDTH], Start::Uniform(0.05)).in_fp32()
        };
        let matrix = |name: String, inputs: i64, outputs: i64, gain: f32| {
            let start = Start::Uniform(gain * (3.0 / inputs as f32).sqrt());
            Parameter { is_hidden_matrix: true, ..Parameter::new(name, [outputs, inputs], start) }
        };
        let mut all = vec![
            table("table", facts::rows(FACTS)),
            table("squares", squares::table_rows()),
            Parameter {
                is_hidden_matrix: false,
                ..matrix("entry".into(), PARTS * TABLE_WIDTH, width, 1.0)
            },
        ];
        for layer in 0..shape.architecture.layers {
            all.push(matrix(format!("blocks.{layer}.up"), width, hidden, 1.0));
            // A block begins by adding almost nothing.
            all.push(matrix(format!("blocks.{layer}.down"), hidden, width, 0.01));
        }
        let outputs = 1 + i64::from(self.has_values(shape));
        all.push(
            Parameter::new("head", [outputs, width], Start::Uniform(0.01)).in_fp32().of_head(),
        );
        all
    }

    fn flops(&self, shape: Shape, moves: f64) -> f64 {
        let Architecture { layers, width, mlp_ratio, .. } = shape.architecture;
        let inputs = (PARTS * TABLE_WIDTH) as f64 + f64::from(2 * layers * mlp_ratio * width);
        TABLE_WIDTH as f64 * facts::rows_summed(moves) + 2.0 * moves * f64::from(width) * inputs
    }

    fn core_seconds(&self, shape: Shape) -> f64 {
        facts::CORE_SECONDS + self.flops(shape, MOVES) / CORE_FLOPS
    }

    fn describe(&self, shape: Shape) -> String {
        let Architecture { layers, width, .. } = shape.architecture;
        format!("{} sparse facts, {layers} layers, width {width}", facts::rows(FACTS))
    }

    #[cfg(feature = "libtorch")]
    fn encode(
        &self,
        shape: Shape,
        examples: &[crate::Example],
        compute: crate::Compute,
    ) -> crate::seam::Forward {
        let inputs = network::Inputs::new(examples, compute.device());
        Box::new(move |parameters| inputs.forward(parameters, shape.architecture.layers))
    }
}
