//! A chess position with its history, move indices, endings and seeded start positions.
//!
//! This module does no I/O.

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
pub(crate) use game::{fen, hash};
pub use king_room::king_room;
pub use material::material_lead;
pub use move_index::MoveIndex;
pub use openings::Openings;
pub use shakmaty;
pub use stream::Stream;
pub use won_endings::WonEndings;
