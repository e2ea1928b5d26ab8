//! Who can play.

use std::sync::Mutex;

use outply_chess::Game;
use outply_chess::shakmaty::Move;
use outply_model::Policy;
use outply_model::python::ClassError;
use outply_uci::{EngineCommand, EngineError};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tokio_util::sync::CancellationToken;

use crate::Pace;
use crate::instance::{EngineInstance, Fault, Instance, MoveRequest};
use crate::network::Network;
use crate::progress::Progress;

enum Kind {
    /// A tensor's handle cannot be shared between threads, so each takes its own, to the same weights.
    Policy {
        policy: Mutex<Network>,
        temperature: f32,
        progress: Progress,
    },
    Random,
    Engine {
        command: EngineCommand,
        pace: Pace,
        random_share: f64,
    },
}

/// A recipe for a player. Each thread of a match makes its own from it.
pub struct Player {
    name: String,
    kind: Kind,
}

impl Player {
    /// A network that plays its likeliest legal move.
    pub fn policy(name: impl Into<String>, policy: Policy) -> Self {
        Self::sampling(name, policy, 0.0)
    }

    /// A network that draws its moves at a temperature. At 0 it plays its likeliest.
    pub fn sampling(name: impl Into<String>, policy: Policy, temperature: f32) -> Self {
        Self::watched(name, Network::Local(Box::new(policy)), temperature, Progress::default())
    }

    /// The same, advancing `progress` with each forward pass.
    pub(crate) fn watched(
        name: impl Into<String>,
        policy: Network,
        temperature: f32,
        progress: Progress,
    ) -> Self {
        let kind = Kind::Policy { policy: Mutex::new(policy), temperature, progress };
        Self { name: name.into(), kind }
    }

    /// Any legal move, with equal chances.
    pub fn random() -> Self {
        Self { name: "random".into(), kind: Kind::Random }
    }

    /// A UCI engine.
    pub fn engine(name: impl Into<String>, command: EngineCommand, pace: Pace) -> Self {
        Self::erring_engine(name, command, pace, 0.0)
    }

    /// An engine that plays a share of its moves at random.
    pub(crate) fn erring_engine(
        name: impl Into<String>,
        command: EngineCommand,
        pace: Pace,
        random_share: f64,
    ) -> Self {
        Self { name: name.into(), kind: Kind::Engine { command, pace, random_share } }
    }

    /// The same player under another name.
    pub fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// What reports and PGN call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it can be expected to answer a game with the same move every time.
    pub fn is_deterministic(&self) -> bool {
        match &self.kind {
            Kind::Policy { temperature, .. } => *temperature == 0.0,
            Kind::Random => false,
            Kind::Engine { command, pace, random_share } => {
                let is_noisy =
                    ["UCI_Elo", "Skill Level", "Threads"].iter().any(|name| command.sets(name));
                matches!(pace, Pace::Depth(_) | Pace::Nodes(_)) && *random_share == 0.0 && !is_noisy
            }
        }
    }

    /// An engine plays one game at a time. The others play many at once.
    pub fn is_engine(&self) -> bool {
        matches!(self.kind, Kind::Engine { .. })
    }

    /// Fails if it is a user's class that has failed. Its games were then left unfinished.
    pub(crate) fn check(&self) -> Result<(), ClassError> {
        let Kind::Policy { policy, .. } = &self.kind else { return Ok(()) };
        policy.lock().expect("copying does not panic").check()
    }

    /// The player, ready to move in one position after another on the calling thread.
    pub fn mover(&self) -> Result<Mover, EngineError> {
        self.instance(&CancellationToken::new()).map(Mover)
    }

    pub(crate) fn instance(&self, stop: &CancellationToken) -> Result<Instance, EngineError> {
        Ok(match &self.kind {
            Kind::Policy { policy, temperature, progress } => Instance::Policy(
                policy.lock().expect("copying does not panic").duplicate(),
                *temperature,
                progress.clone(),
            ),
            Kind::Random => Instance::Random,
            Kind::Engine { command, pace, random_share } => Instance::Engine(Box::new(
                EngineInstance::start(command.clone(), *pace, *random_share, stop)?,
            )),
        })
    }
}

/// A player that remembers nothing from one move to the next.
pub struct Mover(Instance);

impl Mover {
    /// Its move, or why an engine gave none. `seed` decides whatever is left to chance.
    pub fn choose(&mut self, game: &Game, seed: u64) -> Result<Move, String> {
        self.0.new_game();
        let turn = MoveRequest { game, rng: &mut ChaCha8Rng::seed_from_u64(seed) };
        let choice = self.0.choose(&mut [turn], None, &CancellationToken::new()).remove(0);
        if let Instance::Policy(network, ..) = &self.0 {
            network.check().map_err(|failure| failure.to_string())?;
        }
        choice.map_err(|fault| match fault {
            Fault::Illegal(why) | Fault::Failed(why) => why,
            Fault::Flag | Fault::Interrupted => "the engine ran out of time".into(),
        })
    }
}
