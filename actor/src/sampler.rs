//! Scored moves for whoever is not a learner: preference pairs, and the gallery of rewards.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use outply_engine::{EngineError, Pending, Pool, Search};
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};
use outply_model::{Distribution, Policy};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::games::{Games, Turn};
use crate::groups::{group_search, score_of};
use crate::surveys;

const BATCH: usize = 32;
/// Batches with the engines while the next is drawn.
const AHEAD: usize = 3;
/// No more than it takes to fill those, so that even a small sample reaches endgames.
const GAMES: usize = AHEAD * BATCH;

/// Plays games as an actor would, and shows each position's scored moves to its caller.
pub struct Sampler<'a> {
    /// The engines.
    pub pool: &'a Pool,
    /// Draws the moves. Without one, every legal move is scored and the engine plays.
    pub policy: Option<&'a Policy>,
    /// How many moves the policy draws in a position, with replacement.
    pub samples: usize,
    /// Divides the policy's logits.
    pub temperature: f32,
    /// Of the search, from the position before the move.
    pub depth: u32,
    /// A game is replaced after this many plies. At 1 only the starts are scored.
    pub max_plies: usize,
    /// With the same starts, it decides everything.
    pub seed: u64,
}

/// A position's moves, and the distinct ones among them if those are being searched.
type Drawn = (Turn, Vec<Move>, Option<Vec<Move>>);

impl Sampler<'_> {
    /// Goes on until `visit` breaks, or `start` has no more games and the last has ended.
    pub fn run<E: From<EngineError>>(
        &self,
        mut start: impl FnMut() -> Result<Option<Game>, E>,
        mut visit: impl FnMut(&Game, &[(Move, Centipawns)]) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let mut starts =
            |count| (0..count).map_while(|_| start().transpose()).collect::<Result<Vec<_>, E>>();
        let mut games = Games::new(starts(GAMES)?, self.max_plies, &mut rng);
        let mut begun = VecDeque::new();
        loop {
            let ended = games.take_ended();
            games.add(starts(ended as usize)?);
            let turns = games.take(BATCH);
            let is_empty = turns.is_empty();
            if !is_empty {
                begun.push_back(self.begin(turns, &mut rng));
            }
            if !is_empty && begun.len() < AHEAD {
                continue;
            }
            let Some((drawn, pending)) = begun.pop_front() else { return Ok(()) };
            let mut results = pending.wait()?.into_iter();
            for (turn, moves, searched) in drawn {
                let scores = searched.as_ref().and_then(|_| results.next()).unwrap_or_default();
                let score =
                    |played| score_of(played, searched.as_deref().unwrap_or_default(), &scores);
                let scored: Vec<_> = moves.iter().map(|&played| (played, score(played))).collect();
                if visit(&turn.game, &scored)?.is_break() {
                    return Ok(());
                }
                let by_engine = self.policy.is_none() && searched.is_some();
                let next = if by_engine {
                    surveys::engine_move(&turn.game, &scores, &mut rng)
                } else {
                    moves[0]
                };
                games.advance(turn, next);
            }
        }
    }

    fn begin(&self, turns: Vec<Turn>, rng: &mut ChaCha8Rng) -> (Vec<Drawn>, Pending) {
        let games: Vec<&Game> = turns.iter().map(|turn| &turn.game).collect();
        let mut logits = self.policy.map(|policy| policy.logits(&games).into_iter());
        let mut searches = Vec::<Search>::new();
        let draw = |turn: Turn| {
            let legal = turn.game.legal_moves();
            let moves: Vec<Move> = match logits.as_mut().and_then(Iterator::next) {
                Some(logits) => {
                    let distribution = Distribution::new(&logits, self.temperature, None);
                    (0..self.samples).map(|_| legal[distribution.sample(rng)]).collect()
                }
                None => legal.to_vec(),
            };
            let search = group_search(&turn.game, moves.iter().copied(), self.depth);
            let searched = search.as_ref().map(|search| search.moves.clone());
            searches.extend(search);
            (turn, moves, searched)
        };
        (turns.into_iter().map(draw).collect(), self.pool.submit(searches))
    }
}
