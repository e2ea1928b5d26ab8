//! What the transformers read. Sets of squares travel as bits, and are spread out on the device.

use outply_game::shakmaty::{Bitboard, Color, Square};
use outply_layout::planes::{fact_bits, reach};
use outply_layout::{FACTS, PLANES};
use tch::{Kind, Tensor};

use crate::encoding::Choice;
use crate::{Compute, Example, upload};

/// Rows of moves are padded to a multiple of this, so that there are few shapes to compile kernels for.
const MOVE_STEP: usize = 8;

/// What both transformers read.
pub(crate) struct Planes {
    /// `[examples, 64, PLANES]`
    pub squares: Tensor,
    /// `[examples, moves]`: `from * 64 + to`
    pub from_to: Tensor,
    /// `[examples, moves, FACTS]`
    pub facts: Tensor,
    /// `[examples, most moves of any]`: true past a row's last move
    pub padding: Tensor,
    bits: Bits,
}

/// What only [`crate::Design::Graph`] reads.
pub(crate) struct Graph {
    /// `[examples, 64, 64]`: whether the piece on one square attacks another
    pub attacks: Tensor,
    /// `[examples, 3, 64]`: all squares, the mover's king and the other king
    pub whole: Tensor,
    /// `[examples, 3 * moves, 64]`: for each move its two squares, and those that it would attack
    pub moves: Tensor,
}

/// A table of the eight bits of each byte, `[256, 8]`.
struct Bits(Tensor);

impl Bits {
    fn new(compute: Compute) -> Self {
        let bits: Vec<u8> =
            (0..=255u8).flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1)).collect();
        Self(upload(&bits, compute.device()).view([256, 8]).to_kind(compute.kind()))
    }

    fn spread(&self, bytes: &[u8], shape: [i64; 3]) -> Tensor {
        let bytes = upload(bytes, self.0.device()).to_kind(Kind::Int);
        self.0.index_select(0, &bytes).view(shape)
    }
}

impl Planes {
    pub fn new(examples: &[Example], compute: Compute) -> Self {
        let rows = examples.len();
        let most = examples.iter().map(|example| example.moves.len()).max().unwrap_or(0).max(1);
        let width = most.next_multiple_of(MOVE_STEP);
        let mut squares = vec![0u8; rows * 64 * PLANES / 8];
        let (mut from_to, mut facts) = (vec![0i16; rows * width], vec![0u8; rows * width]);
        let mut padding = vec![true; rows * most];
        for (row, example) in examples.iter().enumerate() {
            for (plane, &bits) in example.planes().iter().enumerate() {
                for square in Bitboard(bits) {
                    squares[((row * 64 + square as usize) * PLANES + plane) / 8] |=
                        1 << (plane % 8);
                }
            }
            padding[row * most..][..example.moves.len()].fill(false);
            for (slot, &Choice { index, facts: known, .. }) in (row * width..).zip(&example.moves) {
                let (from, to) = index.squares();
                from_to[slot] = from as i16 * 64 + to as i16;
                facts[slot] = fact_bits(index, known);
            }
        }
        let (bits, device, rows) = (Bits::new(compute), compute.device(), rows as i64);
        Self {
            squares: bits.spread(&squares, [rows, 64, PLANES as i64]),
            from_to: upload(&from_to, device).view([rows, -1]).to_kind(Kind::Int64),
            facts: bits.spread(&facts, [rows, -1, 8]).narrow(2, 0, FACTS as i64).contiguous(),
            padding: upload(&padding, device).view([rows, -1]),
            bits,
        }
    }

    pub fn graph(&self, examples: &[Example]) -> Graph {
        let (rows, width) = (examples.len() as i64, self.from_to.size()[1] as usize);
        let (mut attacks, mut whole, mut moves) = (Vec::new(), Vec::new(), Vec::new());
        let bytes = |set: Bitboard| set.0.to_le_bytes();
        for (row, example) in (1..).zip(examples) {
            let board = example.board();
            attacks.extend(Square::ALL.map(|square| bytes(board.attacks_from(square))));
            let king = |colour: Color| board.by_piece(colour.king());
            whole.extend([Bitboard::FULL, king(Color::White), king(Color::Black)].map(bytes));
            for index in example.moves() {
                let (from, to) = index.squares();
                moves.extend([from.into(), to.into(), reach(&board, index)].map(bytes));
            }
            moves.resize(row * 3 * width, [0; 8]);
        }
        let spread = |sets: &[[u8; 8]]| self.bits.spread(sets.as_flattened(), [rows, -1, 64]);
        Graph { attacks: spread(&attacks), whole: spread(&whole), moves: spread(&moves) }
    }
}
