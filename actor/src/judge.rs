//! Who scores a group when Stockfish does not: a reward model, or games that are played out.

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game};
use outply_model::Distribution;
use outply_proto::SessionError;
use outply_proto::wire::{Opponent, Sampling};
use outply_run::Error;
use outply_uci::{Pool, Search};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::networks::Networks;
use crate::playouts;

pub struct Judge<'a> {
    pub sampling: Sampling,
    pub networks: &'a Networks,
    /// Only an opponent that is Stockfish needs it.
    pub pool: &'a Pool,
}

impl Judge<'_> {
    /// A score for each move of each search.
    pub fn scores(
        &self,
        searches: &[Search],
        rng: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Centipawns>>, SessionError<Error>> {
        let Some(terms) = self.sampling.playouts else {
            return Ok(self.networks.reward_model_scores(searches)?);
        };
        playouts::results(searches, terms.max_plies as usize, |games, is_opponent| {
            let player = if is_opponent { terms.opponent() } else { Opponent::Itself };
            self.moves(games, player, terms.depth, rng)
        })
    }

    fn moves(
        &self,
        games: &[&Game],
        player: Opponent,
        depth: u32,
        rng: &mut ChaCha8Rng,
    ) -> Result<Vec<Move>, SessionError<Error>> {
        let chosen: Vec<usize> = match player {
            Opponent::Random => {
                games.iter().map(|game| rng.random_range(0..game.legal_moves().len())).collect()
            }
            Opponent::Engine => {
                let best = self.pool.best_of_each(games.iter().copied(), depth);
                let best = best.map_err(|error| SessionError::Worker(error.into()))?;
                return Ok(best.into_iter().map(|(played, _)| played).collect());
            }
            Opponent::Itself | Opponent::Network => {
                let temperature =
                    self.sampling.game_temperature.unwrap_or(self.sampling.temperature);
                let logits = self.networks.logits(games, player == Opponent::Network)?;
                logits
                    .iter()
                    .map(|row| Distribution::new(row, temperature, None).sample(rng))
                    .collect()
            }
        };
        Ok(games.iter().zip(chosen).map(|(game, at)| game.legal_moves()[at]).collect())
    }
}
