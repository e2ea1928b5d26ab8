//! A user's PyTorch class. Its parameters and its forward pass are in another process, which `crate::python`
//! talks to, so all that is known of it here is its recipe.

use crate::parameter::Parameter;
use crate::seam::Definition;
use crate::{Architecture, Shape, Size};

pub struct Python;
pub const DESIGN: Python = Python;

impl Definition for Python {
    fn recipe(&self) -> &'static str {
        include_str!("recipe.toml")
    }

    fn dimensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn architecture(&self, _size: Size) -> Architecture {
        Architecture { layers: 1, width: 1, heads: 1, mlp_ratio: 1 }
    }

    fn parameters(&self, _shape: Shape) -> Vec<Parameter> {
        Vec::new()
    }

    fn flops(&self, _shape: Shape, _moves: f64) -> f64 {
        f64::INFINITY
    }

    fn describe(&self, _shape: Shape) -> String {
        "a PyTorch class".into()
    }

    #[cfg(feature = "libtorch")]
    fn encode(&self, _: Shape, _: &[crate::Example], _: crate::Compute) -> crate::seam::Forward {
        unreachable!("no weights have this design")
    }
}
