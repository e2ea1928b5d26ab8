//! The facts of the position as a whole.

use outply_chess::shakmaty::{Bitboard, attacks};

use super::board::{
    BISHOP, Board, KING, KNIGHT, MOVER, OPPONENT, PAWN, QUEEN, ROOK, pawn_attacks, sides,
};
use super::captures::pressure_row;
use super::table::{
    CHECK_RACE, ENDING, IMBALANCE, INITIATIVE, KING_FLIGHTS, KING_PLACE, KING_ROOM, KING_ZONE,
    MATERIAL, NONE, PAWN_PLAY, RACE, Row, SHELTER, SPACE, THREATENED,
};
use super::tactics::Tactics;

/// The facts of both sides together, then the mover's, then the opponent's.
pub type WholeRows = [[Row; 10]; 3];

#[inline(always)]
pub fn whole_rows(tactics: &Tactics) -> WholeRows {
    let mut rows = [both_sides(tactics); 3];
    for side in sides() {
        rows[1 + side] = one_side(tactics, side);
    }
    rows
}

#[inline(always)]
fn both_sides(tactics: &Tactics) -> [Row; 10] {
    let mut rows = [NONE; 10];
    let mut leads = [0; 5];
    for role in PAWN..KING {
        let own = tactics.board.pieces(MOVER, role).count();
        let enemy = tactics.board.pieces(OPPONENT, role).count();
        rows[role] = MATERIAL.row([role, own, enemy]);
        leads[role] = own as isize - enemy as isize;
    }
    let from_middle = |lead: isize, middle: usize| middle.saturating_add_signed(lead);
    let [mover, opponent] = &tactics.sides;
    let check = tactics.is_in_check(OPPONENT).into();
    rows[5] = IMBALANCE.row([
        from_middle(leads[PAWN], 3),
        from_middle(leads[KNIGHT] + leads[BISHOP], 2),
        from_middle(leads[ROOK], 1),
        from_middle(leads[QUEEN], 1),
    ]);
    rows[6] = RACE.row([mover.threats[0], opponent.threats[0], check]);
    rows[7] = CHECK_RACE.row([mover.best_check as usize, opponent.best_check as usize, check]);
    let bishops = [MOVER, OPPONENT].map(|side| tactics.board.pieces(side, BISHOP));
    let are_opposite = bishops.map(Bitboard::count) == [1, 1]
        && ((bishops[0] | bishops[1]) & Bitboard::DARK_SQUARES).count() == 1;
    let [own, enemy] = [MOVER, OPPONENT].map(|side| army(&tactics.board, side));
    rows[8] = ENDING.row([own, enemy, are_opposite.into(), from_middle(leads[PAWN], 2)]);
    rows
}

/// Which of the common armies of an ending a side has, or 8 for any other.
#[inline(always)]
fn army(board: &Board, side: usize) -> usize {
    match [KNIGHT, BISHOP, ROOK, QUEEN].map(|role| board.pieces(side, role).count()) {
        [0, 0, 0, 0] => 0,
        [1, 0, 0, 0] => 1,
        [0, 1, 0, 0] => 2,
        [0, 0, 1, 0] => 3,
        [0, 0, 0, 1] => 4,
        [1, 0, 1, 0] | [0, 1, 1, 0] => 5,
        [2, 0, 0, 0] | [1, 1, 0, 0] | [0, 2, 0, 0] => 6,
        [0, 0, 2, 0] => 7,
        _ => 8,
    }
}

#[inline(always)]
fn one_side(tactics: &Tactics, side: usize) -> [Row; 10] {
    let (board, found) = (&tactics.board, &tactics.sides[side]);
    let (own, enemy) = (&tactics.attacks[side], &tactics.attacks[1 - side]);
    let (king, enemies) = (board.kings[side], board.sides[1 - side]);
    let zone = attacks::king_attacks(king);
    let has_queen = board.pieces(1 - side, QUEEN).any();
    let force = usize::from((enemies & board.at_least[ROOK]).count() > 2) + usize::from(has_queen);
    let pawn_moves = own.pushes | own.by_role[PAWN] & enemies;
    let promotions = pawn_moves & Bitboard::BACKRANKS;
    let safe_pushes = own.pushes & (!enemy.any | own.any & !enemy.outnumbers(own));
    let [first, second] = found.threats;
    let far_half = Bitboard(if side == MOVER { !0 << 32 } else { !0 >> 32 });
    [
        KING_PLACE.row([side, king as usize, force]),
        KING_FLIGHTS.row([
            side,
            tactics.flights(side).count(),
            tactics.is_in_check(side).into(),
            board.may_castle[side].into(),
        ]),
        KING_ZONE.row([
            side,
            (zone & enemy.times[0]).count(),
            (zone & enemy.times[1] & !own.times[1]).count(),
            has_queen.into(),
        ]),
        king_room(tactics, side),
        THREATENED.row([side, first, second]),
        INITIATIVE.row([
            side,
            found.best_check as usize,
            found.best_fork,
            tactics.sides[1 - side].threats[0].div_ceil(5),
        ]),
        PAWN_PLAY.row([
            side,
            usize::from(promotions.any()) + usize::from((promotions & !enemy.any).any()),
            board.highest(pawn_attacks(side, safe_pushes) & enemies & !board.roles[PAWN]),
        ]),
        pressure_row(tactics, side),
        shelter(board, side, has_queen),
        SPACE.row([
            side,
            (own.any & far_half).count() / 2,
            (own.outnumbers(enemy) & Bitboard::CENTER).count(),
        ]),
    ]
}

#[inline(always)]
fn king_room(tactics: &Tactics, side: usize) -> Row {
    let board = &tactics.board;
    if (board.sides[side] & board.at_least[KNIGHT]).more_than_one() {
        return NONE;
    }
    let room = outply_chess::king_room(board.kings[side], tactics.sides[side].safe[KING]);
    let distance = board.kings[MOVER].distance(board.kings[OPPONENT]) as usize;
    KING_ROOM.row([side, room.count(), distance - 2])
}

#[inline(always)]
fn shelter(board: &Board, side: usize, faces_queen: bool) -> Row {
    let (mut king, mut pawns) = (board.kings[side], board.pieces(side, PAWN));
    if side == OPPONENT {
        (king, pawns) = (king.flip_vertical(), pawns.flip_vertical());
    }
    let (file, ahead) = (king.file() as usize, pawns.0 >> (8 * king.rank() as u32));
    // Up to one rank ahead, two, more, or no such pawn.
    let nearest = |file: usize| match (ahead >> file & 0x0101_0101_0101_0101).trailing_zeros() / 8 {
        8 => 3,
        ranks => ranks.clamp(1, 3) as usize - 1,
    };
    let middle = file.clamp(1, 6);
    let [outer, inner] =
        if file >= 4 { [middle + 1, middle - 1] } else { [middle - 1, middle + 1] };
    let [outer, middle, inner] = [outer, middle, inner].map(nearest);
    SHELTER.row([side, file.min(7 - file), outer, middle, inner, faces_queen.into()])
}
