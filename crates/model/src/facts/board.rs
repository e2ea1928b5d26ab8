//! The board as the mover sees it.

use outply_chess::shakmaty::{Bitboard, Chess, Color, Position, Role, Square, attacks};

/// The side that makes the move, which plays up the board.
pub const MOVER: usize = 0;
/// The side that is to reply.
pub const OPPONENT: usize = 1;

/// Both sides, as a loop that the compiler cannot unroll. With a copy for each side, the code for one move
/// would not fit the processor's instruction cache.
#[inline(always)]
pub fn sides() -> impl Iterator<Item = usize> {
    (0..std::hint::black_box(2)).map(|side: usize| side & 1)
}

pub const PAWN: usize = 0;
pub const KNIGHT: usize = 1;
pub const BISHOP: usize = 2;
pub const ROOK: usize = 3;
pub const QUEEN: usize = 4;
pub const KING: usize = 5;

/// From [`PAWN`] to [`KING`].
#[inline(always)]
pub fn role_number(role: Role) -> usize {
    role as usize - 1
}

/// Turns the board so that the mover plays up it, with its king on the right half. Positions that differ
/// only by colour or by a mirror image therefore have the same facts.
#[derive(Clone, Copy)]
pub struct View {
    mover: Color,
    is_mirrored: bool,
}

impl View {
    /// How the side to move sees a position.
    #[inline(always)]
    pub fn of(position: &Chess) -> Self {
        let is_mirrored = (position.our(Role::King) & Bitboard(0x0f0f_0f0f_0f0f_0f0f)).any();
        Self { mover: position.turn(), is_mirrored }
    }

    /// Where a square then lies.
    #[inline(always)]
    pub fn square(self, square: Square) -> Square {
        let square = self.mover.fold_wb(square, square.flip_vertical());
        if self.is_mirrored { square.flip_horizontal() } else { square }
    }

    #[inline(always)]
    fn set(self, set: Bitboard) -> Bitboard {
        let set = self.mover.fold_wb(set, set.flip_vertical());
        if self.is_mirrored { set.flip_horizontal() } else { set }
    }
}

pub struct Board {
    pub roles: [Bitboard; 6],
    pub sides: [Bitboard; 2],
    pub occupied: Bitboard,
    pub kings: [Square; 2],
    pub may_castle: [bool; 2],
    /// For each role, the pieces of that role or a higher one. The last two sets are empty.
    pub at_least: [Bitboard; 8],
}

impl Board {
    #[inline(always)]
    pub fn new(position: &Chess, view: View) -> Self {
        let (board, colours) = (position.board(), [view.mover, !view.mover]);
        let mut roles = [Bitboard::EMPTY; 6];
        for role in Role::ALL {
            roles[role_number(role)] = view.set(board.by_role(role));
        }
        let mut at_least = [Bitboard::EMPTY; 8];
        for role in (PAWN..=KING).rev() {
            at_least[role] = roles[role] | at_least[role + 1];
        }
        let mover = view.set(board.by_color(view.mover));
        let sides = [mover, at_least[PAWN] & !mover];
        let king = |side: usize| (roles[KING] & sides[side]).first().expect("each side has a king");
        Self {
            roles,
            sides,
            occupied: at_least[PAWN],
            kings: [king(MOVER), king(OPPONENT)],
            may_castle: colours.map(|colour| position.castles().has_color(colour)),
            at_least,
        }
    }

    #[inline(always)]
    pub fn pieces(&self, side: usize, role: usize) -> Bitboard {
        self.sides[side] & self.roles[role]
    }

    /// One more than the highest role on any of the squares, or 0 if they are all empty.
    #[inline(always)]
    pub fn highest(&self, squares: Bitboard) -> usize {
        // A binary search, without branches.
        let holds = |role: usize| usize::from((self.at_least[role % 8] & squares).any());
        let count = 4 * holds(3);
        let count = count + 2 * holds(count + 1);
        count + holds(count)
    }

    /// The square must hold a piece.
    #[inline(always)]
    pub fn role_at(&self, square: Square) -> usize {
        self.highest(square.into()) - 1
    }
}

/// The squares that a piece attacks. A pawn's are given by [`pawn_attacks`].
#[inline(always)]
pub fn piece_attacks(role: usize, square: Square, occupied: Bitboard) -> Bitboard {
    match role {
        KNIGHT => attacks::knight_attacks(square),
        BISHOP => attacks::bishop_attacks(square, occupied),
        ROOK => attacks::rook_attacks(square, occupied),
        QUEEN => attacks::queen_attacks(square, occupied),
        _ => attacks::king_attacks(square),
    }
}

/// The squares one rank further on, for a side's pawns.
#[inline(always)]
pub fn forward(side: usize, squares: Bitboard) -> Bitboard {
    Bitboard(if side == MOVER { squares.0 << 8 } else { squares.0 >> 8 })
}

/// All the squares further on in the same files, for a side's pawns.
#[inline(always)]
pub fn ahead(side: usize, squares: Bitboard) -> Bitboard {
    let mut set = forward(side, squares).0;
    for shift in [8, 16, 32] {
        set |= if side == MOVER { set << shift } else { set >> shift };
    }
    Bitboard(set)
}

/// The squares one file to the left, and those one file to the right.
#[inline(always)]
pub fn sideways(squares: Bitboard) -> [Bitboard; 2] {
    const A_FILE: u64 = 0x0101_0101_0101_0101;
    [Bitboard((squares.0 & !A_FILE) >> 1), Bitboard(squares.0 << 1 & !A_FILE)]
}

#[inline(always)]
pub fn beside(squares: Bitboard) -> Bitboard {
    let [left, right] = sideways(squares);
    left | right
}

#[inline(always)]
pub fn pawn_attacks(side: usize, pawns: Bitboard) -> Bitboard {
    beside(forward(side, pawns))
}

/// 1 if the set holds the square, and otherwise 0.
#[inline(always)]
pub fn bit(set: Bitboard, square: Square) -> usize {
    (set.0 >> square as u32 & 1) as usize
}
