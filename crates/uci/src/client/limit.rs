//! How long an engine may search for a move.

use std::time::Duration;

use outply_chess::shakmaty::Color;

use crate::{EngineError, Timeouts};

/// Both players' remaining time and increments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// White's remaining time.
    pub white: Duration,
    /// Black's remaining time.
    pub black: Duration,
    /// What White gains after each move.
    pub white_increment: Duration,
    /// What Black gains after each move.
    pub black_increment: Duration,
}

/// What ends a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// A depth in plies, at least 1.
    Depth(u32),
    /// A number of nodes, at least 1.
    Nodes(u64),
    /// A fixed time.
    MoveTime(Duration),
    /// The engine manages its own time. The caller keeps the clock and judges a fallen flag.
    Clock(Clock),
}

impl Limit {
    /// The `go` command.
    pub(crate) fn go(&self) -> Result<String, EngineError> {
        // Engines read a limit of zero as no limit.
        let millis = |time: Duration| time.as_millis().max(1);
        Ok(match *self {
            Self::Depth(0) | Self::Nodes(0) => {
                return Err(EngineError::Request("depth and nodes must be at least 1".into()));
            }
            Self::Depth(depth) => format!("go depth {depth}\n"),
            Self::Nodes(nodes) => format!("go nodes {nodes}\n"),
            Self::MoveTime(time) => format!("go movetime {}\n", millis(time)),
            Self::Clock(clock) => format!(
                "go wtime {} btime {} winc {} binc {}\n",
                millis(clock.white),
                millis(clock.black),
                clock.white_increment.as_millis(),
                clock.black_increment.as_millis(),
            ),
        })
    }

    /// The time after which the engine counts as hung.
    pub(crate) fn allowance(&self, turn: Color, timeouts: &Timeouts) -> Duration {
        let time = match *self {
            Self::Depth(_) | Self::Nodes(_) => return timeouts.untimed,
            Self::MoveTime(time) => time,
            Self::Clock(clock) => turn.fold_wb(clock.white, clock.black),
        };
        time.saturating_add(timeouts.grace)
    }
}
