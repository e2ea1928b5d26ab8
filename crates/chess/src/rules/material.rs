//! A count of material, and a look far enough ahead to see what hangs, which only vets openings.

use shakmaty::{Chess, Position, Role};

const VALUES: [(Role, i32); 5] =
    [(Role::Pawn, 1), (Role::Knight, 3), (Role::Bishop, 3), (Role::Rook, 5), (Role::Queen, 9)];
/// Exchanges in an opening are over within this many plies.
const EXCHANGE_PLIES: i32 = 6;

/// The mover's lead in pawns, as the pieces stand.
pub fn material_lead(position: &Chess) -> i32 {
    let difference = |role| position.our(role).count() as i32 - position.their(role).count() as i32;
    VALUES.iter().map(|&(role, value)| value * difference(role)).sum()
}

/// Whether the mover can force a lead of `pawns`, or mate, with `plies` free moves and then captures.
pub(crate) fn can_lead_by(position: &Chess, pawns: i32, plies: i32) -> bool {
    let may_stop = plies <= 0 && !position.is_check();
    if plies <= -EXCHANGE_PLIES || (may_stop && material_lead(position) >= pawns) {
        return material_lead(position) >= pawns;
    }
    let mut moves = if may_stop { position.capture_moves() } else { position.legal_moves() };
    moves.sort_by_key(|played| std::cmp::Reverse(played.capture()));
    moves.iter().any(|&played| {
        let mut after = position.clone();
        after.play_unchecked(played);
        !can_lead_by(&after, 1 - pawns, plies - 1)
    })
}
