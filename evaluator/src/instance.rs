//! A player on one thread, ready to move.

use std::time::Duration;

use outply_chess::Game;
use outply_chess::shakmaty::Move;
use outply_model::{Distribution, greedy};
use outply_uci::{Clock, Engine, EngineCommand, EngineError, Limit};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tokio_util::sync::CancellationToken;

use crate::Pace;
use crate::network::Network;
use crate::progress::Progress;

/// How far past its clock an engine may go, for the time that pipes and the scheduler take.
const CLOCK_MARGIN: Duration = Duration::from_millis(50);

/// Why a player gave no move.
#[derive(Clone, Debug)]
pub enum Fault {
    Illegal(String),
    /// A crash, a hang, or output that makes no sense.
    Failed(String),
    Flag,
    Interrupted,
}

impl From<EngineError> for Fault {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::IllegalMove { .. } => Self::Illegal(error.to_string()),
            EngineError::Interrupted => Self::Interrupted,
            _ => Self::Failed(error.to_string()),
        }
    }
}

/// A position to move in, with its game's own randomness.
pub struct MoveRequest<'a> {
    pub game: &'a Game,
    pub rng: &'a mut ChaCha8Rng,
}

impl MoveRequest<'_> {
    fn random_move(&mut self) -> Move {
        let moves = self.game.legal_moves();
        moves[self.rng.random_range(0..moves.len())]
    }
}

pub enum Instance {
    /// With its temperature, and a count of its forward passes.
    Policy(Network, f32, Progress),
    Random,
    Engine(Box<EngineInstance>),
}

impl Instance {
    /// Forgets the last game. An engine that failed in it starts again.
    pub fn new_game(&mut self) {
        if let Self::Engine(instance) = self {
            (instance.is_new_game, instance.clock) = (true, full_clock(instance.pace));
        }
    }

    /// Its remaining time and its increment, if it plays on a clock.
    pub fn clock(&self) -> Option<(Duration, Duration)> {
        if let Self::Engine(instance) = self { instance.clock } else { None }
    }

    /// A move for each turn.
    pub fn choose(
        &mut self,
        turns: &mut [MoveRequest],
        their_clock: Option<(Duration, Duration)>,
        stop: &CancellationToken,
    ) -> Vec<Result<Move, Fault>> {
        match self {
            Self::Policy(policy, temperature, progress) => {
                let open: Vec<&Game> = turns
                    .iter()
                    .map(|turn| turn.game)
                    .filter(|game| game.legal_moves().len() > 1)
                    .collect();
                let passes = open.chunks(policy.batch_size()).map(|games| policy.logits(games));
                let passes: Option<Vec<_>> = passes.inspect(|_| progress.advance()).collect();
                let Some(passes) = passes else {
                    return vec![Err(Fault::Interrupted); turns.len()];
                };
                let mut logits = passes.into_iter().flatten();
                let mut pick = |MoveRequest { game, rng }: &mut MoveRequest| {
                    let moves = game.legal_moves();
                    let Some(logits) = (moves.len() > 1).then(|| logits.next()).flatten() else {
                        return moves[0];
                    };
                    if *temperature == 0.0 {
                        return moves[greedy(&logits)];
                    }
                    moves[Distribution::new(&logits, *temperature, None).sample(rng)]
                };
                turns.iter_mut().map(|turn| Ok(pick(turn))).collect()
            }
            Self::Random => turns.iter_mut().map(|turn| Ok(turn.random_move())).collect(),
            Self::Engine(instance) => {
                turns.iter_mut().map(|turn| instance.choose(turn, their_clock, stop)).collect()
            }
        }
    }
}

pub struct EngineInstance {
    command: EngineCommand,
    pace: Pace,
    random_share: f64,
    /// `None` after a fault.
    engine: Option<Engine>,
    is_new_game: bool,
    clock: Option<(Duration, Duration)>,
}

fn full_clock(pace: Pace) -> Option<(Duration, Duration)> {
    if let Pace::Clock(base, increment) = pace { Some((base, increment)) } else { None }
}

impl EngineInstance {
    pub fn start(
        command: EngineCommand,
        pace: Pace,
        random_share: f64,
        stop: &CancellationToken,
    ) -> Result<Self, EngineError> {
        // lc0 loads its network only now. One that cannot would otherwise forfeit every game.
        let mut engine = Engine::start_until(&command, stop)?;
        engine.new_game(stop).map_err(|error| EngineError::Handshake(error.into()))?;
        Ok(Self {
            command,
            pace,
            random_share,
            engine: Some(engine),
            is_new_game: true,
            clock: full_clock(pace),
        })
    }

    fn choose(
        &mut self,
        turn: &mut MoveRequest,
        their_clock: Option<(Duration, Duration)>,
        stop: &CancellationToken,
    ) -> Result<Move, Fault> {
        if turn.rng.random_bool(self.random_share) {
            return Ok(turn.random_move());
        }
        let mut engine =
            self.engine.take().map_or_else(|| Engine::start_until(&self.command, stop), Ok)?;
        if std::mem::take(&mut self.is_new_game) {
            engine.new_game(stop)?;
        }
        let reply = engine.best_move(turn.game, &self.limit(turn.game, their_clock), stop)?;
        self.engine = Some(engine);
        if let Some((left, increment)) = &mut self.clock {
            if reply.elapsed > *left + CLOCK_MARGIN {
                return Err(Fault::Flag);
            }
            *left = left.saturating_sub(reply.elapsed) + *increment;
        }
        Ok(reply.played)
    }

    fn limit(&self, game: &Game, their_clock: Option<(Duration, Duration)>) -> Limit {
        match self.pace {
            Pace::Depth(depth) => Limit::Depth(depth),
            Pace::Nodes(nodes) => Limit::Nodes(nodes),
            Pace::MoveTime(time) => Limit::MoveTime(time),
            Pace::Clock(base, increment) => {
                let ours = self.clock.unwrap_or((base, increment));
                let theirs = their_clock.unwrap_or(ours);
                let (white, black) = game.turn().fold_wb((ours, theirs), (theirs, ours));
                Limit::Clock(Clock {
                    white: white.0,
                    white_increment: white.1,
                    black: black.0,
                    black_increment: black.1,
                })
            }
        }
    }
}
