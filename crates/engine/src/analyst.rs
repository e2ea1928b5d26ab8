//! A pool that finds the best move, for callers on any number of threads.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};

use crate::scorer::Shared;
use crate::{EngineCommand, EngineError, Pool, Search};

const SEARCHES_PER_ENGINE: usize = 128;

/// Supervised Stockfish processes, with the guarantees of a [`Pool`]: an answer depends only on the
/// game, the depth and the version.
pub struct Analyst {
    pool: Arc<Pool>,
    stop: Option<Arc<AtomicBool>>,
}

impl Analyst {
    /// Starts `engines` processes, at least one.
    pub fn start(stockfish: &Path, engines: usize) -> Result<Self, EngineError> {
        let pool =
            Pool::start_shared(Shared::new(&EngineCommand::program(stockfish), true), engines)?;
        Ok(Self { pool: pool.into(), stop: None })
    }

    /// The same engines, for a caller who may give up. Raising `stop` abandons that caller's searches.
    pub fn until(&self, stop: Arc<AtomicBool>) -> Self {
        Self { pool: self.pool.clone(), stop: Some(stop) }
    }

    /// The score of each move of each search, as [`Pool::submit`] gives them.
    pub fn scores(&self, searches: &[Search]) -> Result<Vec<Vec<Centipawns>>, EngineError> {
        let mut all = Vec::new();
        // Other callers get their turn between the parts.
        for part in searches.chunks(SEARCHES_PER_ENGINE * self.pool.engines()) {
            let scores = self.pool.submit_for(part, false).wait_for_lines(self.stop.as_deref())?;
            all.extend(scores.into_iter().map(|scores| scores.into_iter().flatten().collect()));
        }
        Ok(all)
    }

    /// The name that the engine gave.
    pub fn version(&self) -> &str {
        self.pool.version()
    }

    /// The best move at a depth, and its score for the mover.
    pub fn best(&self, game: &Game, depth: u32) -> Result<(Move, Centipawns), EngineError> {
        Ok(self.best_of_each([game], depth)?[0])
    }

    /// The same for several games, which the engines share.
    pub fn best_of_each<'a>(
        &self,
        games: impl IntoIterator<Item = &'a Game>,
        depth: u32,
    ) -> Result<Vec<(Move, Centipawns)>, EngineError> {
        let games: Vec<_> = games.into_iter().collect();
        let search = |game: &&Game| Search {
            game: game.recent(),
            moves: game.legal_moves().to_vec(),
            depth,
        };
        let scores = self
            .pool
            .submit(games.iter().map(search).collect())
            .wait_for_lines(self.stop.as_deref())?;
        let best = |(game, scores): (&Game, Vec<_>)| {
            let best =
                game.legal_moves().iter().zip(scores).find_map(|(&played, cp)| Some((played, cp?)));
            best.ok_or_else(|| {
                EngineError::Request(format!("there is no legal move in {}", game.fen()))
            })
        };
        games.into_iter().zip(scores).map(best).collect()
    }
}
