//! Who attacks and defends each square.

use outply_chess::shakmaty::{Bitboard, Square, attacks};

use super::board::{
    BISHOP, Board, KING, KNIGHT, MOVER, PAWN, QUEEN, ROOK, bit, forward, pawn_attacks,
    piece_attacks, sideways,
};

/// The squares that one side attacks.
#[derive(Default)]
pub struct Attacks {
    /// Where each role can capture. A pinned piece keeps to its line.
    pub by_role: [Bitboard; 6],
    /// Where any role can.
    pub any: Bitboard,
    /// The squares reached once, twice and three times or more, counting sliders that stand behind others.
    pub times: [Bitboard; 3],
    /// Where the enemy king may not go. Pinned pieces count in full.
    pub guarded: Bitboard,
    /// The pieces of either side that alone shield this side's king from a slider.
    pub shields: Bitboard,
    /// The squares that its pawns can advance to, unless they are pinned.
    pub pushes: Bitboard,
    /// The three bits of [`Self::least`], for every square.
    least: [Bitboard; 3],
}

impl Attacks {
    /// Also notes in `reach` what each piece other than a pawn attacks.
    #[inline(always)]
    pub fn new(board: &Board, side: usize, reach: &mut [Bitboard; 64]) -> Self {
        let mut all = Self { shields: shields(board, side), ..Self::default() };
        all.add_pawns(board, side);
        all.add_pieces::<KNIGHT>(board, side, reach);
        all.add_pieces::<BISHOP>(board, side, reach);
        all.add_pieces::<ROOK>(board, side, reach);
        all.add_pieces::<QUEEN>(board, side, reach);
        all.add_pieces::<KING>(board, side, reach);
        for role in PAWN..=KING {
            let first_reached = all.by_role[role] & !all.any;
            all.any |= first_reached;
            for digit in 0..3 {
                if (role + 1) >> digit & 1 == 1 {
                    all.least[digit] |= first_reached;
                }
            }
        }
        all
    }

    #[inline(always)]
    fn add_pawns(&mut self, board: &Board, side: usize) {
        let pawns = board.pieces(side, PAWN);
        let free = pawns & !self.shields;
        let mut captures = sideways(forward(side, free));
        for pinned in pawns & self.shields {
            captures[0] |=
                pawn_attacks(side, pinned.into()) & attacks::ray(board.kings[side], pinned);
        }
        self.count(captures[0]);
        self.count(captures[1]);
        self.by_role[PAWN] = captures[0] | captures[1];
        self.guarded = pawn_attacks(side, pawns);
        let one_step = forward(side, free) & !board.occupied;
        let third_rank = Bitboard(if side == MOVER { 0xff << 16 } else { 0xff << 40 });
        self.pushes = one_step | forward(side, one_step & third_rank) & !board.occupied;
    }

    #[inline(always)]
    fn add_pieces<const ROLE: usize>(
        &mut self,
        board: &Board,
        side: usize,
        reach: &mut [Bitboard; 64],
    ) {
        // A king cannot step back along the line of a check.
        let blockers = board.occupied & !board.pieces(1 - side, KING);
        let past = |role: usize| blockers & !(board.roles[role] | board.roles[QUEEN]);
        for square in board.pieces(side, ROLE) {
            let mut direct = piece_attacks(ROLE, square, blockers);
            let mut in_battery = match ROLE {
                BISHOP | ROOK => piece_attacks(ROLE, square, past(ROLE)),
                QUEEN => {
                    piece_attacks(BISHOP, square, past(BISHOP))
                        | piece_attacks(ROOK, square, past(ROOK))
                }
                _ => direct,
            };
            self.guarded |= direct;
            if self.shields.contains(square) {
                let line = attacks::ray(board.kings[side], square);
                (direct, in_battery) = (direct & line, in_battery & line);
            }
            reach[square as usize] = direct;
            self.by_role[ROLE] |= direct;
            self.count(in_battery);
        }
    }

    #[inline(always)]
    fn count(&mut self, squares: Bitboard) {
        self.times[2] |= self.times[1] & squares;
        self.times[1] |= self.times[0] & squares;
        self.times[0] |= squares;
    }

    /// One more than the lowest role that attacks a square, or 0 if none does.
    #[inline(always)]
    pub fn least(&self, square: Square) -> usize {
        bit(self.least[0], square) + 2 * bit(self.least[1], square) + 4 * bit(self.least[2], square)
    }

    /// How many pieces attack a square, up to 3.
    #[inline(always)]
    pub fn number(&self, square: Square) -> usize {
        bit(self.times[0], square) + bit(self.times[1], square) + bit(self.times[2], square)
    }

    /// The squares whose lowest attacker or number of attackers is not the same in `other`.
    #[inline(always)]
    pub fn differences(&self, other: &Self) -> Bitboard {
        let differs =
            |at: usize| (self.least[at] ^ other.least[at]) | (self.times[at] ^ other.times[at]);
        differs(0) | differs(1) | differs(2)
    }

    /// The squares attacked by a role that is lower than `role`. Knights and bishops are level.
    #[inline(always)]
    pub fn below(&self, role: usize) -> Bitboard {
        let mut squares = Bitboard::EMPTY;
        for lower in PAWN..if role == BISHOP { KNIGHT } else { role } {
            squares |= self.by_role[lower];
        }
        squares
    }

    /// The squares that this side attacks more often than `other` does.
    #[inline(always)]
    pub fn outnumbers(&self, other: &Self) -> Bitboard {
        let more = |level: usize| self.times[level] & !other.times[level];
        more(0) | more(1) | more(2)
    }

    /// What a capture of this side's piece on `square` would begin: the lowest attacker, the lowest
    /// defender, and who has more. With no attacker, it is the number of defenders.
    #[inline(always)]
    pub fn exchange(&self, enemy: &Self, square: Square) -> usize {
        let (attacker, defenders) = (enemy.least(square), self.number(square));
        if attacker == 0 {
            return defenders.min(2);
        }
        let attackers = enemy.number(square);
        let balance = usize::from(attackers >= defenders)
            + usize::from(attackers >= defenders && attackers > 1)
            + usize::from(attackers > defenders && attackers > 1);
        3 + ((attacker - 1) * 7 + self.least(square)) * 4 + balance
    }
}

#[inline(always)]
fn shields(board: &Board, side: usize) -> Bitboard {
    let king = board.kings[side];
    let lined_up = |role: usize| {
        piece_attacks(role, king, Bitboard::EMPTY) & (board.roles[role] | board.roles[QUEEN])
    };
    let mut shields = Bitboard::EMPTY;
    for slider in (lined_up(BISHOP) | lined_up(ROOK)) & board.sides[1 - side] {
        let between = attacks::between(king, slider) & board.occupied;
        if !between.more_than_one() {
            shields |= between;
        }
    }
    shields
}
