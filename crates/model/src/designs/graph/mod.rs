//! A transformer over the 64 squares in which two blocks in three pass messages along the lines of attack.
//! A small network scores each move from its two squares and those that it would attack.

#[cfg(feature = "libtorch")]
mod network;

use crate::parameter::Parameter;
use crate::seam::Definition;
use crate::transformer::{self, planes::FACTS};
use crate::{Architecture, Shape, Size};

pub struct Graph;
pub const DESIGN: Graph = Graph;

fn attends(layer: u32) -> bool {
    layer % 3 == 2
}

impl Definition for Graph {
    fn recipe(&self) -> &'static str {
        include_str!("recipe.toml")
    }

    fn dimensions(&self) -> &'static [&'static str] {
        transformer::DIMENSIONS
    }

    fn architecture(&self, size: Size) -> Architecture {
        size.into()
    }

    fn smallest(&self) -> Architecture {
        Architecture { layers: 3, ..Architecture::TINY }
    }

    fn format(&self, _shape: Shape) -> u32 {
        2
    }

    fn parameters(&self, shape: Shape) -> Vec<Parameter> {
        let (width, facts) = (shape.architecture.width.into(), FACTS as i64);
        let neck =
            [("squares", 3 * width), ("facts", facts), ("context", 3 * width), ("hidden", width)];
        transformer::parameters(shape, attends, &neck, Parameter::linear("score", width, 1 + facts))
    }

    fn flops(&self, shape: Shape, moves: f64) -> f64 {
        transformer::flops(shape, attends, moves * f64::from(3 * 64 + 4 * shape.architecture.width))
    }

    #[cfg(feature = "libtorch")]
    fn encode(
        &self,
        shape: Shape,
        examples: &[crate::Example],
        compute: crate::Compute,
    ) -> crate::seam::Forward {
        let inputs = network::Inputs::new(shape, examples, compute);
        Box::new(move |parameters| inputs.forward(parameters))
    }
}
