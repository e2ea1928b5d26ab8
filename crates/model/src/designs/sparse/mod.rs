//! No squares and no blocks: each move is scored from facts about the position that it leaves.
//! Their rows of the table are summed, and a small dense layer turns the sum into a logit, and into a guess
//! at the move's score.
//!
//! ```text
//! x     = the sum of the table's rows for the facts after a move       [width]
//! h     = relu(hidden.weight · relu(x) + hidden.bias)                  [HIDDEN]
//! logit = LOGIT_GAIN * (output · h + linear · x)
//! value = value.output · h + value.linear · x
//! ```

mod kernels;
#[cfg(feature = "libtorch")]
mod network;
#[cfg(all(test, feature = "libtorch"))]
mod tests;

use crate::facts::{self, Features, VERSION, rows};
use crate::parameter::{Parameter, Start};
use crate::seam::{Definition, Kernels, OPEN_FORMAT};
use crate::simd::BLOCK;
use crate::{Architecture, Head, Shape, Size};

/// The size of the dense layer.
const HIDDEN: usize = 32;
/// Logits span tens of nats, which the last layer reaches sooner with this gain.
const LOGIT_GAIN: f32 = 4.0;
/// The prefixes of the parameters of the policy's head, and of the value head.
const HEADS: [&str; 2] = ["", "value."];

pub struct Sparse;
pub const DESIGN: Sparse = Sparse;

impl Definition for Sparse {
    fn recipe(&self) -> &'static str {
        include_str!("recipe.toml")
    }

    fn dimensions(&self) -> &'static [&'static str] {
        &["width"]
    }

    fn architecture(&self, _size: Size) -> Architecture {
        Architecture { layers: 1, width: 64, heads: 1, mlp_ratio: 1 }
    }

    fn check(&self, Architecture { width, .. }: Architecture) -> Result<(), String> {
        if (width as usize).is_multiple_of(BLOCK) {
            return Ok(());
        }
        Err(format!("width is {width}; the sparse design needs a multiple of {BLOCK}"))
    }

    /// Version 2 has more facts, and a value head.
    fn version(&self) -> u32 {
        VERSION
    }

    fn format(&self, shape: Shape) -> u32 {
        if shape.version == 1 { 3 } else { OPEN_FORMAT }
    }

    fn has_values(&self, shape: Shape) -> bool {
        shape.version > 1 && shape.head == Head::Moves
    }

    /// A policy already scores the position after a move, so its reward model inherits its head. All stay
    /// in fp32: there is no large product to speed up, and the sums are long.
    fn parameters(&self, shape: Shape) -> Vec<Parameter> {
        let (width, hidden) = (i64::from(shape.architecture.width), HIDDEN as i64);
        let for_relu = Start::Uniform((6.0 / width as f32).sqrt());
        let shared = [
            Parameter::new("table", [rows(shape.version) as i64, width], Start::Uniform(0.02)),
            Parameter::new("hidden.weight", [hidden, width], for_relu),
            Parameter::new("hidden.bias", [hidden], Start::Constant(0.0)),
        ];
        let head = |prefix: &str| {
            [
                Parameter::new(format!("{prefix}linear"), [width], Start::Uniform(0.05)),
                Parameter::new(format!("{prefix}output"), [hidden], Start::Uniform(0.1)),
            ]
        };
        let values = self.has_values(shape).then(|| head(HEADS[1]).map(Parameter::of_head));
        let all = shared.into_iter().chain(head(HEADS[0])).chain(values.into_iter().flatten());
        all.map(Parameter::in_fp32).collect()
    }

    fn flops(&self, shape: Shape, moves: f64) -> f64 {
        f64::from(shape.architecture.width)
            * (facts::rows_summed(moves) + 2.0 * moves * HIDDEN as f64)
    }

    /// Working out the facts takes more of it than the arithmetic does.
    fn core_seconds(&self, shape: Shape) -> f64 {
        facts::CORE_SECONDS + 0.25e-6 * f64::from(shape.architecture.width)
    }

    fn describe(&self, shape: Shape) -> String {
        format!("{} sparse facts, width {}", rows(shape.version), shape.architecture.width)
    }

    #[cfg(feature = "libtorch")]
    fn encode(
        &self,
        shape: Shape,
        examples: &[crate::Example],
        compute: crate::Compute,
    ) -> crate::seam::Forward {
        let shards = crate::parallel::in_shards(examples, |it| Features::new(shape.version, it));
        let sums = facts::bags::MoveSums::new(&shards, examples, compute.device());
        let has_values = self.has_values(shape);
        Box::new(move |parameters| network::forward(parameters, &sums, has_values))
    }

    fn kernels(&self) -> Option<Kernels> {
        Some(|shape, examples| Box::new(Features::new(shape.version, examples)))
    }
}
