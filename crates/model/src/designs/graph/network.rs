//! The lines of attack that the design reads, and its forward pass.

use outply_chess::shakmaty::{Bitboard, Color, Square};
use tch::{Kind, Tensor};

use super::attends;
use crate::tensors::Parameters;
use crate::transformer::planes::{board, reach};
use crate::transformer::{self, Planes, SUM_SCALE};
use crate::{Compute, Example, Head, Shape};

/// Logits span tens of nats, which the last layer reaches sooner with this gain.
const LOGIT_GAIN: f64 = 4.0;

pub struct Inputs {
    shape: Shape,
    planes: Planes,
    /// `[examples, 64, 64]`: whether the piece on one square attacks another
    attacks: Tensor,
    /// `[examples, 3, 64]`: all squares, the mover's king and the other king
    whole: Tensor,
    /// `[examples, 3 * moves, 64]`: for each move its two squares, and those that it would attack
    moves: Tensor,
}

impl Inputs {
    pub fn new(shape: Shape, examples: &[Example], compute: Compute) -> Self {
        let planes = Planes::new(examples, compute);
        let width = planes.from_to.size()[1] as usize;
        let (mut attacks, mut whole, mut moves) = (Vec::new(), Vec::new(), Vec::new());
        for (row, example) in (1..).zip(examples) {
            let board = board(example);
            attacks.extend(Square::ALL.map(|square| board.attacks_from(square)));
            let king = |colour: Color| board.by_piece(colour.king());
            whole.extend([Bitboard::FULL, king(Color::White), king(Color::Black)]);
            for index in example.moves() {
                let (from, to) = index.squares();
                moves.extend([from.into(), to.into(), reach(&board, index)]);
            }
            moves.resize(row * 3 * width, Bitboard::EMPTY);
        }
        let [attacks, whole, moves] = [attacks, whole, moves].map(|sets| planes.spread(&sets));
        Self { shape, planes, attacks, whole, moves }
    }

    pub fn forward(&self, parameters: &Parameters) -> Tensor {
        let Self { shape, planes, attacks, .. } = self;
        let lines = |layer| (!attends(layer)).then_some(attacks);
        let x = transformer::squares(parameters, shape.architecture, planes, lines);
        if shape.head == Head::Value {
            return transformer::score(parameters, &x);
        }
        // A layer on the sums over three sets of squares, with one of the sums scaled.
        let layer = |name, sets: &Tensor, third: usize, factor: f64| {
            let [weight, bias] = parameters.layer(name);
            let mut thirds = weight.chunk(3, 1);
            thirds[third] = &thirds[third] * factor;
            let sums = sets.bmm(&x).view([x.size()[0], -1, 3 * x.size()[2]]);
            sums.linear(&Tensor::cat(&thirds, 1), Some(bias))
        };
        let mut first = layer("squares", &self.moves, 2, SUM_SCALE)
            + parameters.linear("facts", &planes.facts)
            + layer("context", &self.whole, 0, 1.0 / 64.0); // [examples, moves, width]
        let second = parameters.linear("hidden", &first.relu_()).relu_();
        // Repetitions are rare, and are learnt far sooner with an output of their own.
        let scores = parameters.linear("score", &second.to_kind(Kind::Float)); // [examples, moves, 1 + FACTS]
        let applies = planes.facts.constant_pad_nd([1, 0]).to_kind(Kind::Float);
        let _ = applies.select(2, 0).fill_(1.0);
        (scores * applies).sum_dim_intlist(-1, false, None) * LOGIT_GAIN
    }
}
