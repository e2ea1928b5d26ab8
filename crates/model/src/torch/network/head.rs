//! From a vector for each square to logits, or to a score.

use outply_layout::FACTS;
use tch::{Kind, Tensor};

use super::block::SUM_SCALE;
use super::{Affine, Views};
use crate::{Design, Head, Inputs, Layout, PADDING_LOGIT};

/// Logits span tens of nats, which the last layer reaches sooner with this gain.
const LOGIT_GAIN: f64 = 4.0;

pub enum Output {
    /// The product of a move's two squares.
    Pairs {
        origin: Affine,
        target: Affine,
        facts: Affine,
    },
    /// An MLP on each move.
    Moves {
        squares: Affine,
        facts: Affine,
        context: Affine,
        hidden: Affine,
        score: Affine,
    },
    Value {
        pool: Affine,
        hidden: Affine,
        score: Affine,
    },
}

/// A layer on three vectors side by side, with one of them scaled.
fn scaling(third: i64, factor: f64, Affine { weight, bias }: Affine) -> Affine {
    let mut thirds = weight.chunk(3, 1);
    thirds[third as usize] = &thirds[third as usize] * factor;
    Affine { weight: Tensor::cat(&thirds, 1), bias }
}

impl Output {
    pub fn new(layout: Layout, views: &mut Views) -> Self {
        let mut next = || views.affine();
        match (layout.head, layout.design) {
            (Head::Value, _) => Self::Value { pool: next(), hidden: next(), score: next() },
            (_, Design::Attention) => Self::Pairs { origin: next(), target: next(), facts: next() },
            _ => Self::Moves {
                squares: scaling(2, SUM_SCALE, next()),
                facts: next(),
                context: scaling(0, 1.0 / 64.0, next()),
                hidden: next(),
                score: next(),
            },
        }
    }

    /// `x` is `[examples, 64, width]`.
    pub fn forward(&self, x: &Tensor, inputs: &Inputs) -> Tensor {
        let (width, planes) = (x.size()[2], inputs.planes());
        let logits = match self {
            Self::Value { pool, hidden, score } => {
                let pooled = pool.linear(x).relu_().sum_dim_intlist(1, false, None) / 16.0;
                return score.linear(&hidden.linear(&pooled).relu_().to_kind(Kind::Float));
            }
            Self::Pairs { origin, target, facts } => {
                let [origin, target] =
                    [origin, target].map(|side| side.linear(x).to_kind(Kind::Float));
                let pairs = origin.matmul(&target.transpose(1, 2)).flatten(1, 2); // [examples, 64 * 64]
                let logits = pairs.gather(1, &planes.from_to, false) * (width as f64).powf(-0.5);
                // What a promotion, a repetition or a check is worth depends on the square the move lands on.
                let to = planes
                    .from_to
                    .bitwise_and(63)
                    .unsqueeze(-1)
                    .expand([-1, -1, FACTS as i64], false);
                let worth = facts.linear(&target).gather(1, &to, false); // [examples, moves, FACTS]
                logits + (worth * &planes.facts).sum_dim_intlist(-1, false, Kind::Float)
            }
            Self::Moves { squares, facts, context, hidden, score } => {
                let [whole, moves] = [&inputs.graph().whole, &inputs.graph().moves]
                    .map(|sets| sets.bmm(x).view([x.size()[0], -1, 3 * width])); // [examples, 1 or moves, 3 * width]
                let mut first =
                    squares.linear(&moves) + facts.linear(&planes.facts) + context.linear(&whole);
                let second = hidden.linear(&first.relu_()).relu_();
                // Repetitions are rare, and are learnt far sooner with an output of their own.
                let scores = score.linear(&second.to_kind(Kind::Float)); // [examples, moves, 1 + FACTS]
                let applies = planes.facts.constant_pad_nd([1, 0]).to_kind(Kind::Float);
                let _ = applies.select(2, 0).fill_(1.0);
                (scores * applies).sum_dim_intlist(-1, false, None) * LOGIT_GAIN
            }
        };
        logits.narrow(1, 0, planes.padding.size()[1]).masked_fill(&planes.padding, PADDING_LOGIT)
    }
}
