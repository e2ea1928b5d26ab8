//! A UCI client for any engine, and a supervised pool of Stockfish processes that scores moves.
//!
//! Everything here blocks, and nothing blocks for ever: each wait on an engine has a limit. An
//! engine ends with its owner, unless that is killed and the engine ignores both SIGTERM and the end of
//! its input. This module must not judge a move or a game, and must not know of networks or rewards.

mod analysis;
mod command;
mod engine;
mod error;
mod handshake;
mod info;
mod limit;
mod line_program;
mod locate;
mod options;
mod patience;
mod pool;
mod position;
mod process;
mod scale;
mod scorer;
mod search;
mod spawn;

pub use command::{EngineCommand, Timeouts};
pub use engine::{Engine, Reply};
pub use error::EngineError;
pub use limit::{Clock, Limit};
pub use line_program::LineProgram;
pub use locate::find_stockfish;
pub use pool::{Pending, Pool};
pub use search::Search;
