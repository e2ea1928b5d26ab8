//! The facts of the position as a whole.

use outply_game::shakmaty::{Bitboard, attacks};

use super::board::{BISHOP, KING, KNIGHT, MOVER, OPPONENT, PAWN, QUEEN, ROOK, pawn_attacks, sides};
use super::captures::pressure_row;
use super::table::{
    CHECK_RACE, IMBALANCE, INITIATIVE, KING_FLIGHTS, KING_PLACE, KING_ROOM, KING_ZONE, MATERIAL,
    NONE, PAWN_PLAY, RACE, Row, THREATENED,
};
use super::tactics::Tactics;

/// The facts of both sides together, then the mover's, then the opponent's.
pub type WholeRows = [[Row; 8]; 3];

#[inline(always)]
pub fn whole_rows(tactics: &Tactics) -> WholeRows {
    let mut rows = [both_sides(tactics); 3];
    for side in sides() {
        rows[1 + side] = one_side(tactics, side);
    }
    rows
}

#[inline(always)]
fn both_sides(tactics: &Tactics) -> [Row; 8] {
    let mut rows = [NONE; 8];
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
    rows
}

#[inline(always)]
fn one_side(tactics: &Tactics, side: usize) -> [Row; 8] {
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
    ]
}

#[inline(always)]
fn king_room(tactics: &Tactics, side: usize) -> Row {
    let board = &tactics.board;
    if (board.sides[side] & board.at_least[KNIGHT]).more_than_one() {
        return NONE;
    }
    let room = outply_game::king_room(board.kings[side], tactics.sides[side].safe[KING]);
    let distance = board.kings[MOVER].distance(board.kings[OPPONENT]) as usize;
    KING_ROOM.row([side, room.count(), distance - 2])
}
