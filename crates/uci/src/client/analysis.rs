//! A pool that also finds the best move, for callers on any number of threads.

use std::path::Path;

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game};

use crate::client::scorer::Shared;
use crate::{EngineCommand, EngineError, Pool, Search};

const SEARCHES_PER_ENGINE: usize = 128;

impl Pool {
    /// Starts engines that search only as many lines as are asked for, which makes [`Self::best`] far quicker.
    pub fn start_for_analysis(stockfish: &Path, engines: usize) -> Result<Self, EngineError> {
        Self::start_shared(Shared::new(&EngineCommand::program(stockfish), true), engines)
    }

    /// The score of each move of each search, as [`Pool::submit`] gives them.
    pub fn scores(&self, searches: &[Search]) -> Result<Vec<Vec<Centipawns>>, EngineError> {
        let mut all = Vec::new();
        // Other callers get their turn between the parts.
        for part in searches.chunks(SEARCHES_PER_ENGINE * self.engines()) {
            all.extend(self.submit_for(part, false).wait()?);
        }
        Ok(all)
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
        let searches: Vec<_> = games.iter().map(search).collect();
        let scores = self.submit_for(&searches, true).wait_for_lines()?;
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
