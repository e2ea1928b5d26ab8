//! Rollouts without a learner, for preference pairs and the gallery of rewards.

use std::ops::ControlFlow;

use outply_engine::{EngineError, Pool};
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};
use outply_model::Policy;

use crate::groups::GroupRules;
use crate::networks::local_logits;
use crate::rollouts::{Rollout, Rollouts, Task};
use crate::searches::Scorer;

const BATCH: usize = 32;
/// How many batches the engines may be scoring while the policy draws the next one.
const AHEAD: usize = 3;
/// Games played at once. Fewer games go on for longer, so even a small sample reaches endgames.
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
    /// The depth of the search, counted from the position before the move.
    pub depth: u32,
    /// A game is replaced after this many plies. At 1 only the start positions are scored.
    pub max_plies: usize,
    /// The same seed and start positions give the same games.
    pub seed: u64,
}

impl Sampler<'_> {
    /// Goes on until `visit` breaks, or `start` has no more games and the last has ended.
    pub fn run<E: From<EngineError>>(
        &self,
        mut start: impl FnMut() -> Result<Option<Game>, E>,
        mut visit: impl FnMut(&Game, &[(Move, Centipawns)]) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let mut new_games =
            |count| (0..count).map_while(|_| start().transpose()).collect::<Result<Vec<_>, E>>();
        let mut rollouts =
            Rollouts::new(self.pool, Pool::submit, new_games(GAMES)?, self.max_plies, self.seed);
        loop {
            let ended = rollouts.games.take_ended();
            rollouts.games.add(new_games(ended as usize)?);
            let games = rollouts.games.take(BATCH);
            if !games.is_empty() {
                let (shown, legal_mask) = self.task().shown(&games);
                let logits = self.policy.map(|policy| local_logits(policy, &shown, legal_mask));
                let batch = (games, self.task());
                rollouts.begin::<E>((), batch, logits.unwrap_or_default(), |_| Ok(Vec::new()))?;
                if rollouts.pending() < AHEAD {
                    continue;
                }
            }
            let mut flow = Ok(ControlFlow::Continue(()));
            let finished = rollouts.finish(|game, rollout| {
                if let Ok(ControlFlow::Continue(())) = flow {
                    flow = visit(game, &scored_moves(game, rollout));
                }
            })?;
            if flow?.is_break() || finished.is_none() {
                return Ok(());
            }
        }
    }

    fn task(&self) -> Task {
        let Self { policy, samples, temperature, depth, .. } = *self;
        let rules = GroupRules {
            size: samples,
            temperature,
            top_k: None,
            legal_mask: true,
            distinct: false,
            scorer: Scorer::Engine,
            depth,
            audits: false,
            game_temperature: None,
            resign_cp: 0,
        };
        policy.map_or(Task::AllMoves { has_policy: false, depth }, |_| Task::Groups(rules))
    }
}

fn scored_moves(game: &Game, rollout: Rollout) -> Vec<(Move, Centipawns)> {
    match rollout {
        Rollout::Group(group) => {
            group.samples.iter().flat_map(|each| each.played.zip(each.cp)).collect()
        }
        Rollout::AllMoves(scores) => {
            game.legal_moves().iter().copied().zip(scores.iter().copied()).collect()
        }
    }
}
