//! Which row of the table each fact selects.
//!
//! A model file's table is laid out by this list, so a fact never moves or changes its meaning. New facts go
//! at the end, under a new version, and a network of an earlier version is not shown them.

/// A row of the table.
pub type Row = u16;
/// Stands for a fact that does not apply. It is never summed.
pub const NONE: Row = 0;

/// A kind of fact, with one row for each combination of its values.
pub struct Family<const N: usize> {
    first: usize,
    sizes: [usize; N],
}

impl<const N: usize> Family<N> {
    /// Larger values than the family has room for share its last row.
    #[inline(always)]
    pub fn row(&self, values: [usize; N]) -> Row {
        let mut offset = 0;
        for (value, size) in values.into_iter().zip(self.sizes) {
            offset = offset * size + value.min(size - 1);
        }
        (self.first + offset) as Row
    }

    /// The row if the fact applies, and otherwise [`NONE`].
    #[inline(always)]
    pub fn row_if(&self, applies: bool, values: [usize; N]) -> Row {
        self.row(values) * Row::from(applies)
    }

    const fn end(&self) -> usize {
        let (mut rows, mut at) = (1, 0);
        while at < N {
            rows *= self.sizes[at];
            at += 1;
        }
        self.first + rows
    }
}

/// Lays families out one after another, and defines `ROWS`.
macro_rules! families {
    ($first:expr;) => {
        const ROWS: usize = $first;
    };
    ($first:expr; $(#[$doc:meta])* $name:ident: $sizes:expr; $($rest:tt)*) => {
        $(#[$doc])*
        pub const $name: Family<{ $sizes.len() }> = Family { first: $first, sizes: $sizes };
        families!($name.end(); $($rest)*);
    };
}

/// A side and a role.
const PIECES: usize = 12;
/// The values of `AttackMap::exchange`.
const EXCHANGES: usize = 3 + 6 * 7 * 4;
/// The values of `Tactics::threats`.
const THREATS: usize = 1 + 5 * 5;
/// The values of `Check`.
const CHECKS: usize = 9;
/// The values of `Tactics::duty`.
const DUTIES: usize = 1 + 6 * 2;

families! { 1;
    // One of each for every piece.

    /// The piece and its square.
    PLACE: [PIECES, 64];
    /// The piece, whether the enemy king is bare, and its ranks and files from that king.
    ENEMY_KING: [2 * PIECES, 15, 8];
    /// The piece, who attacks and defends it, and whether it is pinned.
    EXCHANGE: [PIECES, EXCHANGES, 2];
    /// The piece, the highest role that it attacks, the highest that it threatens, and whether it is
    /// threatened itself.
    TARGET: [PIECES, 7, 7, 2];
    /// The piece, what it alone guards, and whether it is safe, attacked or threatened.
    DUTY: [PIECES, DUTIES, 3];
    /// The piece, its safe squares, and whether it is threatened.
    MOBILITY: [PIECES, 20, 2];
    /// The piece, its best check, and its best fork.
    OPTIONS: [PIECES, CHECKS, 4];
    /// The piece, the pawns on its file (or, for a bishop, on its colour), whether a pawn could ever attack
    /// it, and the squares that it attacks beside the enemy king.
    SETTING: [PIECES, 8, 2, 4];
    /// A slider, the piece in its way, the enemy role behind that, and whether each of the two is defended.
    X_RAY: [2 * 3, PIECES, 6, 2, 2];
    /// A pawn's side and rank, and whether it is isolated, doubled, opposed or has a pawn beside it.
    STRUCTURE: [2, 6, 2, 2, 2, 2];
    /// A passed pawn's side and rank, the square before it, whether its path is clear, and whether the
    /// enemy king is too far to stop it.
    PASSER: [2, 6, 4, 2, 2];

    // One of each for the position, or for each side.

    /// A role, and how many of it each side has.
    MATERIAL: [5, 9, 9];
    /// How many more pawns, minor pieces, rooks and queens the mover has.
    IMBALANCE: [7, 5, 3, 3];
    /// A side, its king's square, and the enemy's number of queens and rooks.
    KING_PLACE: [2, 64, 3];
    /// A side, its king's flight squares, whether it is in check, and whether it may castle.
    KING_FLIGHTS: [2, 6, 2, 2];
    /// A side, the attacked and the outnumbered squares beside its king, and whether the enemy has a queen.
    KING_ZONE: [2, 7, 4, 2];
    /// A side with no piece but its king, the squares that it can walk to, and the kings' distance.
    KING_ROOM: [2, 43, 4];
    /// A side, and its most and second most threatened pieces.
    THREATENED: [2, THREATS, THREATS];
    /// A side, its best check, its best fork, and the enemy's most threatened role.
    INITIATIVE: [2, CHECKS, 4, 6];
    /// A side, whether it can promote, and the highest role that a safe pawn push would attack.
    PAWN_PLAY: [2, 3, 7];
    /// Each side's most threatened piece, and whether the opponent is in check.
    RACE: [THREATS, THREATS, 2];
    /// Each side's best check, and whether the opponent is in check.
    CHECK_RACE: [CHECKS, CHECKS, 2];

    // Facts of the move itself.

    /// The role moved, the role captured, the promotion, and whether it gives check.
    MOVE: [6, 6, 3, 2];
    /// The role moved, and the square that it goes to.
    DESTINATION: [6, 64];
    /// The role moved, the role captured, and who attacks and defends the square that it lands on.
    LANDING: [6, 6, EXCHANGES];
    /// The role moved, and who attacked and defended the square that it left.
    LEAVING: [6, EXCHANGES];
    /// The role moved, a role that it now attacks, whether that is defended, and whether it is itself
    /// safe, attacked or threatened.
    ATTACKS: [6, 6, 2, 3];
    /// The role captured, the mover's most threatened piece, whether that is the piece moved, and check.
    TRADE: [6, THREATS, 2, 2];
    /// A role that could capture the piece moved, what else it alone guards, whether it is the only such
    /// piece, whether the piece moved is defended, and check.
    DEFLECTION: [6, DUTIES, 2, 2, 2];
    /// The number of legal replies to a check, whether it is a double or a discovered one, and whether
    /// the king has a move.
    REPLIES: [6, 3, 2];
    /// A legal reply to a check: its role, the role that it captures, and the attackers of its square.
    REPLY: [6, 6, 3];
    /// The values of `Special`.
    SPECIAL: [6];

    // Version 2.

    /// A piece, and its ranks and files from its own king.
    OWN_KING: [PIECES, 15, 8];
    /// An attacked piece's side and role, every role that attacks it, and every role that defends it.
    CONTEST: [2, 4, 32, 32];
    /// An attacked piece's side and role, its lowest attacker, whether it is defended, whether that
    /// attacker is threatened, whether the capture would check, and what the capturer would then threaten.
    CAPTURE: [2, 5, 6, 2, 2, 2, 6];
    /// A pawn's side and square, whether its own pawns guard it or stand beside it, and whether an enemy
    /// pawn or any other piece blocks it.
    PAWN_SHAPE: [2, 48, 2, 2, 2, 2];
    /// A side, what it could pin to the king or skewer through it, whether a lower piece could attack a
    /// queen, a rook or a pinned piece, and whether a pawn or another piece could uncover a check.
    PRESSURE: [2, 3, 2, 2, 2, 3];
    /// A passed pawn's side and rank, each king's distance from the square before it, and whether the enemy
    /// has a piece besides its king and pawns.
    ESCORT: [2, 6, 6, 6, 2];
    /// A side, its king's distance from the edge, how far ahead its nearest pawn is on each of three files,
    /// and whether the enemy has a queen.
    SHELTER: [2, 4, 4, 4, 4, 2];
    /// A side, half the squares that it attacks in the enemy's half, and the central ones where it has more
    /// attackers.
    SPACE: [2, 12, 5];
    /// Each side's pieces if they are few, whether the bishops are of opposite colours, and how many more
    /// pawns the mover has.
    ENDING: [9, 9, 2, 5];
}

/// The rows of the table in each version.
const VERSIONS: [usize; 2] = [SPECIAL.end(), ROWS];
/// The newest version of the facts.
pub const VERSION: u32 = VERSIONS.len() as u32;

/// The number of rows in the table of a version, from 1 to [`VERSION`].
pub fn rows(version: u32) -> usize {
    VERSIONS[version as usize - 1]
}

/// The square that a row of [`PLACE`] names, or `None` for any other row.
pub fn place_of(row: Row) -> Option<usize> {
    let row = usize::from(row);
    (PLACE.first..PLACE.end()).contains(&row).then(|| (row - PLACE.first) % 64)
}

/// Whether a row is a fact of one piece.
pub fn describes_piece(row: Row) -> bool {
    let ranges =
        [PLACE.first..PASSER.end(), OWN_KING.first..PAWN_SHAPE.end(), ESCORT.first..ESCORT.end()];
    ranges.iter().any(|range| range.contains(&row.into()))
}

/// Facts that a move either has or lacks.
#[derive(Clone, Copy)]
pub enum Special {
    Illegal,
    Repeats,
    Stalemates,
    LeavesTooLittleToMate,
    Castles,
    AllowsEnPassant,
}

const _: () = assert!(ROWS <= Row::MAX as usize);
