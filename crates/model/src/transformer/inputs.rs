//! What the transformers read. Sets of squares travel as bits, and are spread out on the device.

use outply_chess::shakmaty::Bitboard;
use tch::{Kind, Tensor};

use super::planes::{FACTS, PLANES, moves, planes};
use crate::{Compute, Example, upload};

/// Rows of moves are padded to a multiple of this, so that there are few shapes to compile kernels for.
const MOVE_STEP: usize = 8;

/// What both transformers read.
pub struct Planes {
    /// `[examples, 64, PLANES]`
    pub squares: Tensor,
    /// `[examples, moves]`: `from * 64 + to`
    pub from_to: Tensor,
    /// `[examples, moves, FACTS]`
    pub facts: Tensor,
    bits: Bits,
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
        let most = examples.iter().map(|example| example.moves().len()).max().unwrap_or(0).max(1);
        let width = most.next_multiple_of(MOVE_STEP);
        let mut squares = vec![0u8; rows * 64 * PLANES / 8];
        let (mut from_to, mut facts) = (vec![0i16; rows * width], vec![0u8; rows * width]);
        for (row, example) in examples.iter().enumerate() {
            for (plane, &bits) in planes(example).iter().enumerate() {
                for square in Bitboard(bits) {
                    squares[((row * 64 + square as usize) * PLANES + plane) / 8] |=
                        1 << (plane % 8);
                }
            }
            for (slot, (ends, bits)) in (row * width..).zip(moves(example)) {
                (from_to[slot], facts[slot]) = (ends as i16, bits);
            }
        }
        let (bits, device, rows) = (Bits::new(compute), compute.device(), rows as i64);
        Self {
            squares: bits.spread(&squares, [rows, 64, PLANES as i64]),
            from_to: upload(&from_to, device).view([rows, -1]).to_kind(Kind::Int64),
            facts: bits.spread(&facts, [rows, -1, 8]).narrow(2, 0, FACTS as i64).contiguous(),
            bits,
        }
    }

    /// The same number of sets for each example, as `[examples, sets, 64]`.
    pub fn spread(&self, sets: &[Bitboard]) -> Tensor {
        let bytes: Vec<u8> = sets.iter().flat_map(|set| set.0.to_le_bytes()).collect();
        self.bits.spread(&bytes, [self.squares.size()[0], -1, 64])
    }
}
