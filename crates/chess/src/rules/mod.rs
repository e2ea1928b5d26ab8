//! A chess position with its history, move indices, endings and seeded start positions.
//!
//! This crate does no I/O and knows nothing of engines or networks.

mod centipawns;
mod ending;
mod fen;
mod game;
mod king_room;
mod material;
mod move_index;
mod openings;
mod stream;
mod won_endings;

pub use centipawns::Centipawns;
pub use ending::Ending;
pub use fen::{FenError, parse_fen};
pub use game::{Game, MoveError, MoveFacts, uci};
pub use king_room::king_room;
pub use move_index::MoveIndex;
pub use openings::Openings;
pub use shakmaty;
pub use stream::Stream;
pub use won_endings::WonEndings;
