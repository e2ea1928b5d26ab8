//! The sparse policy without tensors: the facts that it reads, and vector kernels for its network.
//!
//! A move is scored from facts about the position that it leaves. Each fact selects one row of a learnt
//! table, the rows are summed, and a small dense layer turns the sum into a logit, and into a guess at the
//! move's score.
//!
//! Every fact follows from the rules. Pieces have an order but no values, no reply is played, and nothing
//! here does I/O.

mod adamw;
mod by_piece;
mod facts;
mod features;
mod network;
mod vector;

pub use adamw::{AdamW, sum_of_squares};
pub use by_piece::ByPiece;
pub use facts::{VERSION, View, rows};
pub use features::{Candidate, Features, MoveRows};
pub use network::{Activations, HIDDEN, Head, LOGIT_GAIN, Network, Parts};
pub use vector::{BLOCK, InstructionSet};
