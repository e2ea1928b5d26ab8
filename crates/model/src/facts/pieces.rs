//! The facts of each piece.

use outply_chess::shakmaty::{Bitboard, Square, attacks};

use super::board::{
    BISHOP, KING, KNIGHT, MOVER, PAWN, QUEEN, ROOK, ahead, beside, bit, forward, pawn_attacks,
    piece_attacks, sides,
};
use super::captures::attacked_rows;
use super::table::{
    DUTY, ENEMY_KING, ESCORT, EXCHANGE, MOBILITY, NONE, OPTIONS, OWN_KING, PASSER, PAWN_SHAPE,
    PLACE, Row, SETTING, STRUCTURE, TARGET, X_RAY,
};
use super::tactics::{Check, Tactics};

/// A piece's facts. Each kind keeps its place, so that those of two positions can be compared.
pub type PieceRows = [Row; 12];

/// Calls `visit` with the facts of every piece, except for the pawns that are not among `pawns`.
#[inline(always)]
pub fn piece_rows(tactics: &Tactics, pawns: Bitboard, mut visit: impl FnMut(Square, PieceRows)) {
    let visit = &mut visit;
    for side in sides() {
        let army = Army::new(tactics, side, pawns);
        army.describe::<PAWN>(visit);
        army.describe::<KNIGHT>(visit);
        army.describe::<BISHOP>(visit);
        army.describe::<ROOK>(visit);
        army.describe::<QUEEN>(visit);
        army.describe::<KING>(visit);
    }
}

/// The squares on which a pawn may have other facts in one position than in the other. Most pawns keep
/// theirs through a move, and describing them again would be a quarter of the work.
#[inline(always)]
pub fn changed_pawns(before: &Tactics, after: &Tactics) -> Bitboard {
    let (old, new) = (&before.board, &after.board);
    let moved = (old.sides[0] ^ new.sides[0]) | (old.sides[1] ^ new.sides[1]);
    let pawns_moved = moved & (old.roles[PAWN] | new.roles[PAWN]);
    let files = pawns_moved | ahead(0, pawns_moved) | ahead(1, pawns_moved);
    let mut changed = files | beside(files);
    for side in sides() {
        let enemies = new.sides[1 - side];
        if old.kings != new.kings || !enemies.more_than_one() {
            changed |= new.sides[side];
        }
        let threats = before.sides[side].threatened ^ after.sides[side].threatened;
        let pins = before.attacks[side].shields ^ after.attacks[side].shields;
        // A pawn's facts include those of the two squares that it attacks.
        let targets =
            (moved | before.sides[1 - side].threatened | after.sides[1 - side].threatened)
                | (before.duties(side) | after.duties(side));
        let passed = !beside(ahead(1 - side, new.roles[PAWN] & enemies))
            & !ahead(1 - side, new.roles[PAWN] & enemies);
        let attacked = before.attacks[1 - side].any | after.attacks[1 - side].any;
        let blocked = forward(1 - side, moved);
        changed |= new.sides[side] & (attacked | blocked);
        changed |= threats | pins | before.attacks[side].differences(&after.attacks[side]);
        changed |= new.sides[side]
            & (pawn_attacks(1 - side, targets) | passed | before.attacks[side].shields);
    }
    changed
}

/// What the facts of one side's pieces have in common.
struct Army<'a> {
    tactics: &'a Tactics,
    side: usize,
    /// The squares whose pawns are to be described.
    pawns: Bitboard,
    duties: Bitboard,
    /// The files that hold its own pawns, and those that hold the enemy's.
    pawn_files: [Bitboard; 2],
    /// The squares before its own pawns, and those before the enemy's.
    before_pawns: [Bitboard; 2],
    faces_bare_king: bool,
}

impl<'a> Army<'a> {
    #[inline(always)]
    fn new(tactics: &'a Tactics, side: usize, pawns: Bitboard) -> Self {
        let board = &tactics.board;
        let (own, enemy) = (board.pieces(side, PAWN), board.pieces(1 - side, PAWN));
        let before_pawns = [ahead(side, own), ahead(1 - side, enemy)];
        Self {
            tactics,
            side,
            pawns,
            duties: tactics.duties(side),
            pawn_files: [
                ahead(1 - side, before_pawns[0]) | before_pawns[0],
                ahead(side, before_pawns[1]) | before_pawns[1],
            ],
            before_pawns,
            faces_bare_king: !board.sides[1 - side].more_than_one(),
        }
    }

    #[inline(always)]
    fn describe<const ROLE: usize>(&self, visit: &mut impl FnMut(Square, PieceRows)) {
        let Self { tactics, side, .. } = *self;
        let (board, own, enemy) =
            (&tactics.board, &tactics.attacks[side], &tactics.attacks[1 - side]);
        let piece = side * 6 + ROLE;
        let hunter = if self.faces_bare_king { 12 + piece } else { piece };
        for square in
            board.pieces(side, ROLE) & if ROLE == PAWN { self.pawns } else { Bitboard::FULL }
        {
            let reach = tactics.reach(side, ROLE, square);
            let [ranks, files] = offset(square, board.kings[1 - side]);
            let shields_a_king = bit(own.shields | enemy.shields, square);
            let [first, second, third, fourth] = match ROLE {
                PAWN => self.pawn_rows(square),
                _ => self.officer_rows::<ROLE>(square, reach),
            };
            let [own_ranks, own_files] = offset(square, board.kings[side]);
            let [contest, capture] = match ROLE != KING && enemy.any.contains(square) {
                true => attacked_rows(tactics, side, ROLE, square),
                false => [NONE; 2],
            };
            let rows = [
                PLACE.row([piece, square as usize]),
                ENEMY_KING.row([hunter, ranks, files]),
                EXCHANGE.row([piece, own.exchange(enemy, square), shields_a_king]),
                self.target_row(piece, square, reach & board.sides[1 - side]),
                self.duty_row(piece, square, reach & self.duties),
                first,
                second,
                third,
                fourth,
                OWN_KING.row_if(ROLE != KING, [piece, own_ranks, own_files]),
                contest,
                capture,
            ];
            visit(square, rows);
        }
    }

    #[inline(always)]
    fn target_row(&self, piece: usize, square: Square, targets: Bitboard) -> Row {
        let Self { tactics: Tactics { board, sides, .. }, side, .. } = *self;
        if targets.is_empty() {
            return NONE;
        }
        let threatens = board.highest(targets & sides[1 - side].threatened);
        TARGET.row([piece, board.highest(targets), threatens, bit(sides[side].threatened, square)])
    }

    #[inline(always)]
    fn duty_row(&self, piece: usize, square: Square, duties: Bitboard) -> Row {
        let Self { tactics, side, .. } = *self;
        if duties.is_empty() {
            return NONE;
        }
        DUTY.row([piece, tactics.duty(side, duties), tactics.danger(side, square)])
    }

    #[inline(always)]
    fn pawn_rows(&self, square: Square) -> [Row; 4] {
        let Self { tactics, side, .. } = *self;
        let (board, pawn) = (&tactics.board, Bitboard::from(square));
        let rank = if side == MOVER { square as usize / 8 } else { 7 - square as usize / 8 };
        let [own_pawns, enemy_pawns] = [side, 1 - side].map(|side| board.pieces(side, PAWN));
        let structure = STRUCTURE.row([
            side,
            rank - 1,
            bit(!beside(self.pawn_files[0]), square),
            bit(self.before_pawns[0], square),
            bit(self.before_pawns[1], square),
            bit(beside(own_pawns), square),
        ]);
        let shape = PAWN_SHAPE.row([
            side,
            square as usize - 8,
            bit(pawn_attacks(side, own_pawns), square),
            bit(beside(own_pawns), square),
            bit(forward(1 - side, enemy_pawns), square),
            bit(forward(1 - side, board.occupied & !enemy_pawns), square),
        ]);
        if (self.before_pawns[1] | beside(self.before_pawns[1])).contains(square) {
            return [structure, NONE, shape, NONE];
        }
        let (own, enemy) = (&tactics.attacks[side], &tactics.attacks[1 - side]);
        let (next, path) = (forward(side, pawn), ahead(side, pawn));
        let next_square = match [board.occupied, enemy.any, own.any].map(|set| (set & next).any()) {
            [true, ..] => 0,
            [_, true, false] => 1,
            [_, true, true] => 2,
            [_, false, _] => 3,
        };
        let is_clear = (path & (board.occupied | enemy.any & !own.any)).is_empty();
        let last_square = Square::new(square as u32 % 8 + if side == MOVER { 56 } else { 0 });
        // The opponent moves next, which is worth a step to its king or its pawn.
        let steps = 7 - rank.max(2) + usize::from(side == MOVER);
        let outruns_king = board.kings[1 - side].distance(last_square) as usize > steps;
        let passer = [side, rank - 1, next_square, is_clear.into(), outruns_king.into()];
        let stop = next.first().expect("a pawn is never on the last rank");
        let [own_king, enemy_king] =
            [side, 1 - side].map(|it| board.kings[it].distance(stop) as usize);
        let faces_piece = (board.sides[1 - side] & board.at_least[KNIGHT]).more_than_one();
        let escort = ESCORT.row([side, rank - 1, own_king, enemy_king, faces_piece.into()]);
        [structure, PASSER.row(passer), shape, escort]
    }

    /// The facts of a piece that is not a pawn.
    #[inline(always)]
    fn officer_rows<const ROLE: usize>(&self, square: Square, reach: Bitboard) -> [Row; 4] {
        let Self { tactics, side, .. } = *self;
        let (board, piece) = (&tactics.board, side * 6 + ROLE);
        let found = &tactics.sides[side];
        let (check, fork) = tactics.options[square as usize];
        let pawns = if ROLE == BISHOP {
            let dark = Bitboard::DARK_SQUARES;
            (board.pieces(side, PAWN) & if dark.contains(square) { dark } else { !dark }).count()
        } else {
            2 * bit(self.pawn_files[0], square) + bit(self.pawn_files[1], square)
        };
        let pawns_may_attack = bit(beside(self.before_pawns[1]), square);
        let near_king = (reach & attacks::king_attacks(board.kings[1 - side])).count();
        [
            MOBILITY.row([
                piece,
                (reach & found.safe[ROLE]).count(),
                bit(found.threatened, square),
            ]),
            OPTIONS.row_if(check != Check::None || fork > 0, [piece, check as usize, fork.into()]),
            SETTING.row([piece, pawns, pawns_may_attack, near_king]),
            if matches!(ROLE, BISHOP | ROOK | QUEEN) {
                self.x_ray::<ROLE>(square, reach)
            } else {
                NONE
            },
        ]
    }

    /// A slider's highest enemy piece behind one other: a pin, a skewer or a discovered attack.
    #[inline(always)]
    fn x_ray<const ROLE: usize>(&self, square: Square, reach: Bitboard) -> Row {
        let Self { tactics, side, .. } = *self;
        let board = &tactics.board;
        let through = piece_attacks(ROLE, square, board.occupied & !reach);
        let behind = through & !reach & board.sides[1 - side] & !board.roles[PAWN];
        let Some(role) = board.highest(behind).checked_sub(1) else { return NONE };
        let Some(back) = (behind & board.roles[role]).first() else { return NONE };
        let Some(front) = (attacks::between(square, back) & board.occupied).first() else {
            return NONE;
        };
        let defended = tactics.attacks[1 - side].any;
        X_RAY.row([
            side * 3 + ROLE - BISHOP,
            6 * bit(board.sides[1 - side], front) + board.role_at(front),
            role,
            bit(defended, front),
            bit(defended, back),
        ])
    }
}

/// The ranks from `king` to `square`, counted from −7, and the files between them.
#[inline(always)]
fn offset(square: Square, king: Square) -> [usize; 2] {
    let (square, king) = (square as usize, king as usize);
    [7 + square / 8 - king / 8, (square % 8).abs_diff(king % 8)]
}
