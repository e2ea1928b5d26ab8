//! The facts of a move itself.

use outply_chess::shakmaty::{Bitboard, Chess, EnPassantMode, Move, Position, Role, Square};

use super::board::{
    KING, MOVER, OPPONENT, PAWN, View, bit, pawn_attacks, piece_attacks, role_number,
};
use super::table::{
    ATTACKS, DEFLECTION, DESTINATION, LANDING, LEAVING, MOVE, REPLIES, REPLY, Row, SPECIAL,
    Special, TRADE,
};
use super::tactics::Tactics;

/// The one fact of a move that is not legal.
pub fn illegal_row() -> Row {
    SPECIAL.row([Special::Illegal as usize])
}

/// One more than the role that a move captures, or 0.
#[inline(always)]
fn captured(played: Move) -> usize {
    played.capture().map_or(0, |role| role as usize)
}

/// Adds the facts of a move to `rows`. It was played in `before`, and leaves `position`, which is `after`.
#[inline(always)]
pub fn move_rows(
    (played, repeats): (Move, bool),
    view: View,
    [before, after]: [&Tactics; 2],
    position: &Chess,
    rows: &mut Vec<Row>,
) {
    let to = played.castling_side().map_or(played.to(), |side| side.king_to(!position.turn()));
    let (from, to) = (view.square(played.from().unwrap_or(to)), view.square(to));
    let (role, captured) = (role_number(played.role()), captured(played));
    let promotion = played.promotion().map_or(0, |role| 1 + usize::from(role == Role::Queen));
    let check = after.is_in_check(OPPONENT);
    let ([own, enemy], found) = (&after.attacks, &after.sides[MOVER]);
    rows.extend([
        MOVE.row([role, captured, promotion, check.into()]),
        DESTINATION.row([role, to as usize]),
        LANDING.row([role, captured, own.exchange(enemy, to)]),
        LEAVING.row([role, before.attacks[MOVER].exchange(&before.attacks[OPPONENT], from)]),
        TRADE.row([captured, found.threats[0], bit(found.most_threatened, to), check.into()]),
    ]);
    let landed = role_number(played.promotion().unwrap_or(played.role()));
    let reach = after.reach(MOVER, landed, to);
    for target in reach & after.board.sides[OPPONENT] {
        let victim = after.board.role_at(target);
        rows.push(ATTACKS.row([landed, victim, bit(enemy.any, target), after.danger(MOVER, to)]));
    }
    rows.extend(deflection(after, to, check));
    if check {
        let is_discovered = !reach.contains(after.board.kings[OPPONENT]);
        reply_rows(view, after, position, is_discovered, rows);
    }

    let is_stuck = !check && (enemy.pushes | after.flights(OPPONENT)).is_empty();
    let specials = [
        (Special::Repeats, repeats),
        (Special::Stalemates, is_stuck && position.is_stalemate()),
        (
            Special::LeavesTooLittleToMate,
            played.is_zeroing() && position.is_insufficient_material(),
        ),
        (Special::Castles, played.is_castle()),
        (Special::AllowsEnPassant, position.ep_square(EnPassantMode::PseudoLegal).is_some()),
    ];
    for (special, applies) in specials {
        if applies {
            rows.push(SPECIAL.row([special as usize]));
        }
    }
}

/// What the lowest piece that could capture on `to` would stop guarding.
#[inline(always)]
fn deflection(after: &Tactics, to: Square, check: bool) -> Option<Row> {
    let (board, [own, enemy]) = (&after.board, &after.attacks);
    let role = enemy.least(to).checked_sub(1)?;
    let from = match role {
        PAWN => pawn_attacks(MOVER, to.into()),
        _ => piece_attacks(role, to, board.occupied),
    };
    let capturer = (from & board.pieces(OPPONENT, role)).first()?;
    let duties = after.reach(OPPONENT, role, capturer).without(to) & after.duties(OPPONENT);
    Some(DEFLECTION.row([
        role,
        after.duty(OPPONENT, duties),
        bit(enemy.times[1], to),
        bit(own.guarded, to),
        check.into(),
    ]))
}

/// The legal replies to a check, which are listed and not played.
#[inline(always)]
fn reply_rows(
    view: View,
    after: &Tactics,
    position: &Chess,
    is_discovered: bool,
    rows: &mut Vec<Row>,
) {
    let replies = position.legal_moves();
    let kind = if position.checkers().more_than_one() { 2 } else { is_discovered.into() };
    let king_moves: Bitboard = after.flights(OPPONENT);
    rows.push(REPLIES.row([replies.len(), kind, king_moves.any().into()]));
    for reply in replies {
        let role = role_number(reply.role());
        let attackers = after.attacks[MOVER].number(view.square(reply.to()));
        rows.push(REPLY.row([role, captured(reply), if role == KING { 0 } else { attackers }]));
    }
}
