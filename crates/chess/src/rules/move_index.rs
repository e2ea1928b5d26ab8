//! Numbers for moves, as the policy and the protocol name them.

use shakmaty::{Color, File, Move, Rank, Role, Square};

const FROM_TO: u16 = 64 * 64;
/// A pawn promotes straight ahead or by capturing to either side: 8 + 7 + 7 ways.
const PROMOTION_PATHS: u16 = 22;
const PROMOTION_ROLES: [Role; 4] = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];

/// A move as its mover sees the board: Black's squares are mirrored top to bottom.
///
/// Indices below 4096 are `from * 64 + to`, with castling as the king's two steps. The rest are
/// promotions. An index need not be legal in any position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MoveIndex(u16);

impl MoveIndex {
    /// How many indices there are.
    pub const COUNT: usize = (FROM_TO + 4 * PROMOTION_PATHS) as usize;

    /// Takes a number, or `None` if it is not below [`Self::COUNT`].
    pub fn new(index: u32) -> Option<Self> {
        (index < Self::COUNT as u32).then_some(Self(index as u16))
    }

    /// Every index, in order.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u16).map(Self)
    }

    /// The index of a move played by `mover`.
    pub fn of(played: Move, mover: Color) -> Self {
        let (from, to) = match (played, played.castling_side()) {
            (Move::Castle { king, .. }, Some(side)) => (king, side.king_to(mover)),
            _ => (played.from().unwrap_or(played.to()), played.to()),
        };
        if let Some(role) = played.promotion() {
            let path = 2 * u16::from(from.file()) + u16::from(to.file());
            return Self(FROM_TO + 4 * path + u16::from(role) - u16::from(Role::Knight));
        }
        let view = |square: Square| u16::from(mover.fold_wb(square, square.flip_vertical()));
        Self(view(from) * 64 + view(to))
    }

    /// The index as a number.
    pub fn get(self) -> u32 {
        self.0.into()
    }

    /// The from-square and to-square, as the mover sees them.
    pub fn squares(self) -> (Square, Square) {
        let Some(offset) = self.get().checked_sub(FROM_TO.into()) else {
            return (Square::new(self.get() / 64), Square::new(self.get() % 64));
        };
        let path = offset / 4;
        let from = (path + 1) / 3;
        (
            Square::from_coords(File::new(from), Rank::Seventh),
            Square::from_coords(File::new(path - 2 * from), Rank::Eighth),
        )
    }

    /// The move in UCI notation when `mover` plays it, legal or not.
    pub fn to_uci(self, mover: Color) -> String {
        let view = |square: Square| mover.fold_wb(square, square.flip_vertical());
        let (from, to) = self.squares();
        shakmaty::uci::UciMove::Normal {
            from: view(from),
            to: view(to),
            promotion: self.promotion(),
        }
        .to_string()
    }

    /// The same move with the a-file and the h-file exchanged.
    pub fn mirrored(self) -> Self {
        Self(match self.0.checked_sub(FROM_TO) {
            None => self.0 ^ (7 * 64 + 7),
            Some(offset) => FROM_TO + 4 * (PROMOTION_PATHS - 1 - offset / 4) + offset % 4,
        })
    }

    /// The piece that a pawn becomes, if this is a promotion.
    pub fn promotion(self) -> Option<Role> {
        self.0.checked_sub(FROM_TO).map(|offset| PROMOTION_ROLES[usize::from(offset % 4)])
    }
}
