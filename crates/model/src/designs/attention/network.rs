//! The forward pass.

use tch::{Kind, Tensor};

use crate::tensors::Parameters;
use crate::transformer::{self, Planes, planes::FACTS};
use crate::{Head, Shape};

pub struct Inputs {
    pub shape: Shape,
    pub planes: Planes,
}

impl Inputs {
    pub fn forward(&self, parameters: &Parameters) -> Tensor {
        let Self { shape, planes } = self;
        let x = transformer::squares(parameters, shape.architecture, planes, |_| None);
        if shape.head == Head::Value {
            return transformer::score(parameters, &x);
        }
        let [origin, target] =
            ["origin", "target"].map(|side| parameters.linear(side, &x).to_kind(Kind::Float));
        let pairs = origin.matmul(&target.transpose(1, 2)).flatten(1, 2); // [examples, 64 * 64]
        let logits = pairs.gather(1, &planes.from_to, false)
            * f64::from(shape.architecture.width).powf(-0.5);
        // What a promotion, a repetition or a check is worth depends on the square the move lands on.
        let to = planes.from_to.bitwise_and(63).unsqueeze(-1).expand([-1, -1, FACTS as i64], false);
        let worth = parameters.linear("facts", &target).gather(1, &to, false); // [examples, moves, FACTS]
        logits + (worth * &planes.facts).sum_dim_intlist(-1, false, Kind::Float)
    }
}
