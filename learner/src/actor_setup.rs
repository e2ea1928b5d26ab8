//! What an actor is given to play with, other than weights: settings, a seed and start positions.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use outply_formats::FormatError;
use outply_proto::{Settings, wire};

use crate::start_positions::StartPositions;
use crate::sync::locked;
use crate::{Config, LearnerError};

pub struct ActorSetup {
    pub settings: Settings,
    /// How many games an actor begins with.
    games: usize,
    /// Empty unless a reward model scores the moves.
    pub reward_model: Vec<wire::Chunk>,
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
        reward_model: Option<&[u8]>,
    ) -> Result<Self, LearnerError> {
        Ok(Self {
            settings: config.actor_settings()?,
            // A deterministic run's games come with its requests.
            games: if config.deterministic { 0 } else { config.play.games },
            reward_model: reward_model
                .map_or_else(Vec::new, |file| outply_proto::split(Vec::from(file))),
            starts: Mutex::new(starts),
            next_seed: AtomicU64::new(seed),
            engine: Mutex::new(config.scoring.engine.clone().or(engine)),
        })
    }

    /// The first message to an actor.
    pub fn welcome(&self) -> Result<wire::Welcome, FormatError> {
        Ok(wire::Welcome {
            settings: Some(wire::Settings { scores_only: true, ..(&self.settings).into() }),
            // The large odd stride keeps clear of the seeds that other runs start from.
            seed: self.next_seed.fetch_add(0x9e37_79b9_7f4a_7c15, Ordering::Relaxed),
            starts: self.start_positions(self.games)?,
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
