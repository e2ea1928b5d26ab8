//! What an actor is given to play with, other than weights: settings, a seed and start positions.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use outply_chess::formats::FormatError;
use outply_model::{Layout, ModelInfo};
use outply_proto::wire;

use crate::Config;
use crate::shared::start_positions::StartPositions;
use crate::shared::sync::locked;

pub struct ActorSetup {
    pub sampling: wire::Sampling,
    /// The part of the first message that is the same for all.
    welcome: wire::Welcome,
    /// How many games an actor begins with.
    games: usize,
    /// The policy, and any reward model or opponent.
    pub networks: Vec<Layout>,
    /// The file of that second network, if there is one.
    pub second_network: Vec<wire::Chunk>,
    starts: Mutex<StartPositions>,
    next_seed: AtomicU64,
    engine: Mutex<Option<String>>,
}

impl ActorSetup {
    /// `engine` is the one that has scored the run so far.
    pub fn new(
        config: &Config,
        seed: u64,
        starts: StartPositions,
        engine: Option<String>,
        second_network: Option<&[u8]>,
    ) -> Self {
        let second = second_network.and_then(|file| ModelInfo::header(file).ok());
        Self {
            sampling: config.sampling(),
            welcome: wire::Welcome {
                sampling: Some(config.sampling()),
                has_reward_model: second_network.is_some() && !config.plays_out(),
                fp32: config.is_fp32(),
                deterministic: config.deterministic,
                ..Default::default()
            },
            networks: [config.layout()].into_iter().chain(second.map(|it| it.layout())).collect(),
            // A deterministic run's games come with its requests.
            games: if config.deterministic { 0 } else { config.play.games },
            second_network: second_network
                .map_or_else(Vec::new, |file| outply_proto::split(Vec::from(file))),
            starts: Mutex::new(starts),
            next_seed: AtomicU64::new(seed),
            engine: Mutex::new(config.scoring.engine.clone().or(engine)),
        }
    }

    /// The first message to an actor.
    pub fn welcome(&self, served: bool) -> Result<wire::Welcome, FormatError> {
        Ok(wire::Welcome {
            served,
            // The large odd stride keeps clear of the seeds that other runs start from.
            seed: self.next_seed.fetch_add(0x9e37_79b9_7f4a_7c15, Ordering::Relaxed),
            starts: self.start_positions(self.games)?,
            ..self.welcome
        })
    }

    pub fn start_positions(&self, count: usize) -> Result<Vec<wire::Position>, FormatError> {
        locked(&self.starts).take(count)
    }

    /// The first actor's engine becomes the run's. The error is the run's engine, if this one differs.
    pub fn adopt_engine(&self, offered: &str) -> Result<(), String> {
        let mut engine = locked(&self.engine);
        let engine = engine.get_or_insert_with(|| offered.into());
        if engine == offered { Ok(()) } else { Err(engine.clone()) }
    }

    pub fn engine(&self) -> Option<String> {
        locked(&self.engine).clone()
    }
}
