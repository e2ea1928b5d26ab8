//! How much of the board is left to a king.

use shakmaty::{Bitboard, Square};

/// The squares that a king could walk to through `open` ones if nothing else moved, its own included.
#[inline]
pub fn king_room(king: Square, open: Bitboard) -> Bitboard {
    const A_FILE: u64 = 0x0101_0101_0101_0101;
    let mut room = Bitboard::from(king).0;
    loop {
        let wide = room | (room & !A_FILE) >> 1 | room << 1 & !A_FILE;
        let grown = room | (wide | wide << 8 | wide >> 8) & open.0;
        if grown == room {
            return Bitboard(room);
        }
        room = grown;
    }
}
