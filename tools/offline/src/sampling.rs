//! Playing games from a file or from generated openings, and scoring moves in each position.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use outply_actor::Sampler;
use outply_config::Config;
use outply_engine::Pool;
use outply_formats::{Positions, report_skipped};
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game, Openings, Stream};
use outply_model::Policy;

use crate::OfflineError;

/// A file has no more to give after this many positions in a row that it gave before.
const MAX_REPEATS: usize = 20_000;

/// Where positions come from, and what draws and scores their moves.
pub struct Sampling {
    /// Gives the seed, the start positions, the temperature and the depth.
    pub config: Config,
    /// Draws the moves. Without one, every legal move is scored.
    pub policy: Option<Policy>,
    /// The engines.
    pub pool: Pool,
    /// Raised to give up.
    pub stop: Arc<AtomicBool>,
}

impl Sampling {
    /// Shows `visit` one position after another with its scored moves: `samples` draws of the policy, or
    /// else all legal moves. Unless `plays_on`, each position of the file is shown once and no other.
    pub(crate) fn run(
        &self,
        samples: usize,
        plays_on: bool,
        mut visit: impl FnMut(&Game, &[(Move, Centipawns)]) -> Result<ControlFlow<()>, OfflineError>,
    ) -> Result<(), OfflineError> {
        let Config { seed, play, scoring, .. } = &self.config;
        let positions = play.positions.as_ref().map(|path| Positions::open(path, *seed));
        let mut positions = positions.transpose().map_err(OfflineError::Input)?;
        let plays_on = plays_on || positions.is_none();
        let (mut openings, mut seen) =
            (Openings::with_repeats(*seed).within(Stream::Training), HashSet::new());
        let start = || {
            let Some(positions) = &mut positions else { return Ok(openings.next()) };
            for _ in 0..MAX_REPEATS {
                let game = positions.next_start().map_err(OfflineError::Input)?;
                if plays_on || seen.insert(game.key()) {
                    return Ok(Some(game));
                }
            }
            Ok(None)
        };
        let sampler = Sampler {
            pool: &self.pool,
            policy: self.policy.as_ref(),
            samples,
            temperature: play.temperature as f32,
            depth: scoring.depth + 1,
            max_plies: if plays_on { play.max_plies } else { 1 },
            seed: *seed,
        };
        sampler.run(start, |game, scored| {
            if self.stop.load(Ordering::Relaxed) {
                Err(OfflineError::Interrupted)
            } else {
                visit(game, scored)
            }
        })?;
        if let Some((path, positions)) = play.positions.as_ref().zip(positions) {
            report_skipped(path, positions.skipped(), positions.problems());
        }
        Ok(())
    }
}
