//! A plain transformer over the 64 squares. A move's logit is the product of its two squares' vectors.

#[cfg(feature = "libtorch")]
mod network;

use crate::parameter::{Parameter, Start};
use crate::seam::Definition;
use crate::transformer::{self, planes::FACTS};
use crate::{Architecture, Head, Shape, Size};

pub struct Attention;
pub const DESIGN: Attention = Attention;

fn attends(_layer: u32) -> bool {
    true
}

impl Definition for Attention {
    fn recipe(&self) -> &'static str {
        include_str!("recipe.toml")
    }

    fn dimensions(&self) -> &'static [&'static str] {
        transformer::DIMENSIONS
    }

    fn architecture(&self, size: Size) -> Architecture {
        size.into()
    }

    fn format(&self, shape: Shape) -> u32 {
        if shape.head == Head::Moves { 1 } else { 2 }
    }

    fn parameters(&self, shape: Shape) -> Vec<Parameter> {
        let width = shape.architecture.width.into();
        let zero = |parameter| Parameter { start: Start::Constant(0.0), ..parameter };
        let last = Parameter::linear("facts", width, FACTS as i64).map(zero);
        transformer::parameters(shape, attends, &[("origin", width), ("target", width)], last)
    }

    fn flops(&self, shape: Shape, _moves: f64) -> f64 {
        transformer::flops(shape, attends, 64.0 * f64::from(2 * shape.architecture.width + 64))
    }

    #[cfg(feature = "libtorch")]
    fn encode(
        &self,
        shape: Shape,
        examples: &[crate::Example],
        compute: crate::Compute,
    ) -> crate::seam::Forward {
        let inputs = network::Inputs { shape, planes: transformer::Planes::new(examples, compute) };
        Box::new(move |parameters| inputs.forward(parameters))
    }
}
