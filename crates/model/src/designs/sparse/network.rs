//! The network on libtorch.

use tch::Tensor;

use super::{HEADS, LOGIT_GAIN};
use crate::facts::bags::MoveSums;
use crate::tensors::Parameters;

pub fn forward(parameters: &Parameters, sums: &MoveSums, has_values: bool) -> Tensor {
    let [before, added, removed] = sums.of(&parameters["table"]);
    let x = before + added - removed; // [moves, width]
    let hidden = parameters.linear("hidden", &x.relu()).relu();
    let head = |prefix: &str| {
        let weights = |name: &str| &parameters[&format!("{prefix}{name}")];
        hidden.mv(weights("output")) + x.mv(weights("linear"))
    };
    let mut outputs = vec![head(HEADS[0]) * f64::from(LOGIT_GAIN)];
    outputs.extend(has_values.then(|| head(HEADS[1])));
    sums.padded(&Tensor::stack(&outputs, 1))
}
