//! The reward of one move, term by term.

use std::fmt;
use std::path::Path;

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game};
use outply_reward::{ScoredMove, Terms};
use outply_run::Error;
use outply_run::config::Config;
use outply_uci::{EngineError, Pool, Search, find_stockfish};
use serde::Serialize;

/// A move's reward, and the scores that it comes from.
#[derive(Serialize)]
pub struct MoveReward {
    #[serde(flatten)]
    terms: Terms,
    cp: Option<i32>,
    best_cp: Option<i32>,
}

impl MoveReward {
    /// Judges a move, which is `None` if it is illegal. `scores` are its own and the best move's; without
    /// them, `stockfish` is asked.
    pub fn new(
        config: &Config,
        game: &Game,
        played: Option<Move>,
        scores: Option<(Centipawns, Centipawns)>,
        stockfish: Option<&Path>,
    ) -> Result<Self, Error> {
        let score = |played| {
            scores.map_or_else(|| search(stockfish, game, played, config.search_depth(0.0)), Ok)
        };
        let (cp, best_cp) = played.map(score).transpose()?.unzip();
        let terms = config.reward()?.of(game, ScoredMove { played, cp }, best_cp);
        Ok(Self { terms, cp: cp.map(Centipawns::get), best_cp: best_cp.map(Centipawns::get) })
    }
}

/// The move's score and the best legal move's.
fn search(
    stockfish: Option<&Path>,
    game: &Game,
    played: Move,
    depth: u32,
) -> Result<(Centipawns, Centipawns), EngineError> {
    let moves = game.legal_moves().to_vec();
    let at = moves.iter().position(|&each| each == played).expect("the move is legal");
    let pool = Pool::start(&find_stockfish(stockfish)?, 1)?;
    let scores = pool.submit(vec![Search { game: game.clone(), moves, depth }]).wait()?.concat();
    Ok((scores[at], scores.iter().copied().fold(scores[at], Ord::max)))
}

impl fmt::Display for MoveReward {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Terms { total, quality, mate, repetition, .. } = self.terms;
        match self.cp.zip(self.best_cp) {
            Some((cp, best)) => writeln!(
                f,
                "quality    {quality:+.4}  ({cp:+} cp; the best is {best:+})\nmate       {mate:+.4}\nrepetition {repetition:+.4}"
            )?,
            None => writeln!(f, "The move is illegal, so it earns less than any legal move can.")?,
        }
        write!(f, "total      {total:+.4}")
    }
}
