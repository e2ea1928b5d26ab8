//! A pool that finds the best move, for callers on any number of threads.

use std::path::Path;

use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};

use crate::scorer::Shared;
use crate::{EngineCommand, EngineError, Pool, Search};

/// Supervised Stockfish processes, with the guarantees of a [`Pool`]: an answer depends only on the
/// game, the depth and the version.
pub struct Analyst(Pool);

impl Analyst {
    /// Starts `engines` processes, at least one.
    pub fn start(stockfish: &Path, engines: usize) -> Result<Self, EngineError> {
        Pool::start_shared(Shared::new(&EngineCommand::program(stockfish), true), engines).map(Self)
    }

    /// The name that the engine gave.
    pub fn version(&self) -> &str {
        self.0.version()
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
        let scores = self.0.submit(games.iter().map(search).collect()).wait_for_lines()?;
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
