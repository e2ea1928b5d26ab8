//! One UCI engine as a player.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game};
use tokio_util::sync::CancellationToken;

use crate::client::error::excerpt;
use crate::client::handshake::{self, synchronise};
use crate::client::info::{self, Line};
use crate::client::options::Options;
use crate::client::patience::Patience;
use crate::client::position::push_position;
use crate::client::process::Process;
use crate::client::spawn::Group;
use crate::{EngineCommand, EngineError, Limit, Timeouts};

/// An engine's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reply {
    /// A legal move.
    pub played: Move,
    /// The last score that the engine gave its best line, for the mover.
    pub score: Option<Centipawns>,
    /// The time from `go` to `bestmove`.
    pub elapsed: Duration,
}

/// A running engine. Its process dies when this is dropped or this program is killed.
///
/// A crash, a hang, unusable output or an interruption ends the process, and every later call
/// returns the same error: start a new engine.
///
/// ```
/// use outply_uci::{Engine, EngineCommand, Limit, find_stockfish};
///
/// let mut engine = Engine::start(&EngineCommand::program(find_stockfish(None)?))?;
/// let game = outply_chess::Game::from_fen("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")?;
/// let reply = engine.best_move(&game, &Limit::Depth(3), &Default::default())?;
/// assert!(game.mates(reply.played));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Engine {
    process: Process,
    options: Options,
    timeouts: Timeouts,
    failure: Option<EngineError>,
}

impl Engine {
    /// Starts an engine, sets the command's options and waits until it is ready.
    pub fn start(command: &EngineCommand) -> Result<Self, EngineError> {
        Self::start_until(command, &CancellationToken::new())
    }

    /// The same, unless `stop` is cancelled first.
    pub fn start_until(
        command: &EngineCommand,
        stop: &CancellationToken,
    ) -> Result<Self, EngineError> {
        let (process, options) = handshake::start(command, Group::Own, stop)?;
        Ok(Self { process, options, timeouts: command.timeouts, failure: None })
    }

    /// The name that the engine gave, or else its program.
    pub fn name(&self) -> &str {
        &self.process.name
    }

    /// The values that a numeric option takes, if the engine has it.
    pub fn spin_range(&self, option: &str) -> Option<RangeInclusive<i64>> {
        self.options.spin_range(option)
    }

    /// Tells the engine to forget earlier games, and waits until it has.
    pub fn new_game(&mut self, stop: &CancellationToken) -> Result<(), EngineError> {
        let patience = Patience::new(self.timeouts.handshake, stop);
        self.converse(|process| {
            process.send("ucinewgame\n");
            synchronise(process, patience)
        })
    }

    /// Sends the whole game and asks for a move. Cancelling `stop` abandons the search.
    pub fn best_move(
        &mut self,
        game: &Game,
        limit: &Limit,
        stop: &CancellationToken,
    ) -> Result<Reply, EngineError> {
        if game.legal_moves().is_empty() {
            return Err(EngineError::Request(format!("there is no legal move in {}", game.fen())));
        }
        let go = limit.go()?;
        let mut position = String::new();
        push_position(&mut position, game);
        let (timeouts, mut score) = (self.timeouts, None);
        let (text, elapsed) = self.converse(|process| {
            // Set-up stays off the clock, and a stray earlier `bestmove` is not taken for this one.
            process.send(&position);
            synchronise(process, Patience::new(timeouts.handshake, stop))?;
            process.send(&go);
            let began = Instant::now();
            let mut patience = Patience::new(limit.allowance(game.turn(), &timeouts), stop);
            loop {
                match info::parse(&process.line(&mut patience)?) {
                    Line::BestMove(text) => return Ok((excerpt(text), began.elapsed())),
                    Line::Score(line) if line.rank == 1 => score = Some(line.value),
                    _ => {}
                }
            }
        })?;
        match game.parse_uci(&text) {
            Ok(played) => Ok(Reply { played, score, elapsed }),
            Err(_) => Err(EngineError::IllegalMove {
                engine: self.name().into(),
                played: text,
                fen: game.fen(),
            }),
        }
    }

    /// After a failed exchange nobody knows what the engine will say next, so it is ended.
    fn converse<T>(
        &mut self,
        exchange: impl FnOnce(&mut Process) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        exchange(&mut self.process).map_err(|error| {
            // Stockfish finds out only at its first search that it has no network.
            let error = if matches!(error, EngineError::Crashed { .. }) {
                self.process.with_complaint(error)
            } else {
                error
            };
            self.process.kill();
            self.failure.insert(error).clone()
        })
    }
}

impl Drop for Engine {
    /// A healthy engine gets a moment to close its files before it is killed.
    fn drop(&mut self) {
        if self.failure.is_none() {
            self.process.send("quit\n");
            self.process.flush();
            self.process.exits_soon();
        }
    }
}
