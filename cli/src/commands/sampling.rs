//! The flags and the wiring of commands that play and score games without a learner.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use outply_actor::Sampler;
use outply_engine::{Pool, find_stockfish};
use outply_formats::Positions;
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game, Openings};
use outply_learner::{Config, report_skipped};
use outply_model::DeviceChoice;

use crate::failure::{Blame, bad_input};
use crate::{checkpoint, interrupt, machine};

/// A file has no more to give after this many positions in a row that it gave before.
const MAX_REPEATS: usize = 20_000;

#[derive(clap::Args)]
pub struct SamplingArgs {
    /// The checkpoint that draws the moves [default: none; the engine's lines]
    #[arg(long, value_name = "CHECKPOINT")]
    pub policy: Option<String>,
    /// A PGN or EPD file of positions [default: generated openings, played on]
    #[arg(long, value_name = "FILE")]
    pub positions: Option<PathBuf>,
    /// Stockfish's depth after each move [default: scoring.depth]
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u32).range(0..=30))]
    depth: Option<u32>,
    /// Seeds the games and the draws
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Where the checkpoint runs: auto, cpu, cuda or cuda:N
    #[arg(long, default_value_t)]
    device: DeviceChoice,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
}

impl SamplingArgs {
    /// Shows `visit` one position after another with its scored moves: `samples` draws of the policy, or
    /// else all legal moves. Unless `plays_on`, each position of the file is shown once and no other.
    pub fn sample(
        &self,
        config: &Config,
        (samples, plays_on): (usize, bool),
        mut visit: impl FnMut(&Game, &[(Move, Centipawns)]) -> anyhow::Result<ControlFlow<()>>,
    ) -> anyhow::Result<()> {
        let load = |name: &str| checkpoint::load(name)?.policy(name, self.device);
        let (stop, policy) = (interrupt::flag()?, self.policy.as_deref().map(load).transpose()?);
        let file = self.positions.as_ref().or(config.play.positions.as_ref());
        let mut positions =
            file.map(|path| Positions::open(path, self.seed)).transpose().map_err(bad_input)?;
        let plays_on = plays_on || file.is_none();
        let (mut openings, mut seen) = (Openings::with_repeats(self.seed), HashSet::new());
        let start = || {
            let Some(positions) = &mut positions else { return Ok(openings.next()) };
            for _ in 0..MAX_REPEATS {
                let game = positions.next_start().map_err(bad_input)?;
                if plays_on || seen.insert(game.key()) {
                    return Ok(Some(game));
                }
            }
            Ok(None)
        };
        let stockfish = find_stockfish(self.engine.as_deref()).map_err(Blame::blame)?;
        let sampler = Sampler {
            pool: &Pool::start(&stockfish, machine::cores().min(16)).map_err(Blame::blame)?,
            policy: policy.as_ref(),
            samples,
            temperature: config.play.temperature as f32,
            depth: self.depth.unwrap_or(config.scoring.depth) + 1,
            max_plies: if plays_on { config.play.max_plies } else { 1 },
            seed: self.seed,
        };
        sampler.run(start, |game, scored| {
            anyhow::ensure!(!stop.load(Ordering::Relaxed), "interrupted; nothing was written");
            visit(game, scored)
        })?;
        if let Some((path, positions)) = file.zip(positions) {
            report_skipped(path, positions.skipped(), positions.problems());
        }
        Ok(())
    }
}
