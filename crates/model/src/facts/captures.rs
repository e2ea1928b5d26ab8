//! The facts of a piece that could be captured, and of the attacks that a side could begin.

use outply_chess::shakmaty::{Bitboard, Square, attacks};

use super::attack_map::Attacks;
use super::board::{BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, bit, pawn_attacks, piece_attacks};
use super::table::{CAPTURE, CONTEST, PRESSURE, Row};
use super::tactics::Tactics;

/// A bit for each role that attacks a square. Knights and bishops share one.
#[inline(always)]
fn roles(Attacks { by_role, .. }: &Attacks, square: Square) -> usize {
    let minor = by_role[KNIGHT] | by_role[BISHOP];
    let sets = [by_role[KING], by_role[QUEEN], by_role[ROOK], minor, by_role[PAWN]];
    sets.into_iter().fold(0, |bits, set| 2 * bits + bit(set, square))
}

/// The facts of a side's piece that the enemy attacks. It is not the king.
#[inline(always)]
pub fn attacked_rows(tactics: &Tactics, side: usize, role: usize, square: Square) -> [Row; 2] {
    let (board, own, enemy) = (&tactics.board, &tactics.attacks[side], &tactics.attacks[1 - side]);
    let capturer = enemy.least(square) - 1;
    // Where such a piece would come from, and what it would attack from this square.
    let (origins, reach) = if capturer == PAWN {
        (pawn_attacks(side, square.into()), pawn_attacks(1 - side, square.into()))
    } else {
        let both = piece_attacks(capturer, square, board.occupied);
        (both, both)
    };
    let capturers = origins & board.pieces(1 - side, capturer);
    let checks = reach.contains(board.kings[side]) || (capturers & own.shields).any();
    let higher = board.at_least[if capturer == KNIGHT { ROOK } else { capturer + 1 }];
    let targets = reach & board.sides[side] & !board.roles[KING] & (!own.any | higher);
    let class = role - usize::from(role >= BISHOP);
    [
        CONTEST.row([side, class, roles(enemy, square), roles(own, square)]),
        CAPTURE.row([
            side,
            role,
            capturer,
            bit(own.any, square),
            (capturers & tactics.sides[1 - side].threatened).any().into(),
            checks.into(),
            board.highest(targets),
        ]),
    ]
}

/// What a side could attack from a safe square with its next move.
#[inline(always)]
pub fn pressure_row(tactics: &Tactics, side: usize) -> Row {
    let (board, own, enemy) = (&tactics.board, &tactics.attacks[side], &tactics.attacks[1 - side]);
    let (king, enemies) = (board.kings[1 - side], board.sides[1 - side]);
    let [knights, bishops, rooks] =
        [KNIGHT, BISHOP, ROOK].map(|role| own.by_role[role] & tactics.sides[side].safe[role]);
    let (mut harried, mut lined_up) = (Bitboard::EMPTY, Bitboard::EMPTY);
    for target in enemies & (board.roles[QUEEN] | board.roles[ROOK]) {
        let [diagonal, straight] =
            [BISHOP, ROOK].map(|it| piece_attacks(it, target, board.occupied));
        let by_minor = attacks::knight_attacks(target) & knights | diagonal & bishops;
        let by_rook = board.roles[QUEEN].contains(target) && (straight & rooks).any();
        harried.set(target, by_minor.any() || by_rook);
        for (role, lines, sliders) in [(BISHOP, diagonal, bishops), (ROOK, straight, rooks)] {
            if lines.contains(king) {
                let inside = attacks::between(target, king).with(target).with(king);
                let ends = attacks::ray(target, king) & !inside;
                let open = lines | piece_attacks(role, king, board.occupied);
                lined_up.set(target, (ends & open & sliders).any());
            }
        }
    }
    let pinned = enemy.shields & enemies & !board.roles[PAWN];
    let discoverers = enemy.shields & board.sides[side];
    PRESSURE.row([
        side,
        board.highest(lined_up).saturating_sub(ROOK),
        (harried & board.roles[QUEEN]).any().into(),
        (harried & board.roles[ROOK]).any().into(),
        (pawn_attacks(side, own.pushes) & pinned).any().into(),
        usize::from(discoverers.any()) + usize::from((discoverers & !board.roles[PAWN]).any()),
    ])
}
