//! Playing games as an actor would, from a file or from generated openings, but for no learner.

use std::collections::HashSet;
use std::ops::ControlFlow;

use outply_chess::formats::{Positions, report_skipped};
use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game, Openings, Stream};
use outply_model::Policy;
use outply_proto::wire::Sampling;
use outply_run::Error;
use outply_run::config::Config;
use outply_uci::Pool;
use tokio_util::sync::CancellationToken;

use crate::groups::GroupRules;
use crate::networks::examples;
use crate::rollouts::{Rollout, Rollouts, Task};
use crate::searches::Scorer;

/// A file has no more to give after this many positions in a row that it gave before.
const MAX_REPEATS: usize = 20_000;
const BATCH: usize = 32;
/// How many batches the engines may be scoring while the policy draws the next one.
const AHEAD: usize = 3;
/// Games played at once. Fewer games go on for longer, so even a small sample reaches endgames.
const GAMES: usize = AHEAD * BATCH;

/// Where positions come from, and what draws and scores their moves.
pub struct Sampler {
    /// Gives the seed, the start positions, the temperature and the depth.
    pub config: Config,
    /// Draws the moves. Without one, every legal move is scored and the engine plays.
    pub policy: Option<Policy>,
    /// The engines.
    pub pool: Pool,
    /// Makes it give up.
    pub stop: CancellationToken,
}

impl Sampler {
    /// Shows `visit` one position after another with its scored moves: `samples` draws of the policy, or
    /// else all legal moves. Unless `plays_on`, each position of the file is shown once and no other.
    pub(crate) fn run(
        &self,
        samples: usize,
        plays_on: bool,
        visit: impl FnMut(&Game, &[(Move, Centipawns)]) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let Config { seed, play, .. } = &self.config;
        let positions = play.positions.as_ref().map(|path| Positions::open(path, *seed));
        let mut positions = positions.transpose()?;
        let plays_on = plays_on || positions.is_none();
        let (mut openings, mut seen) =
            (Openings::with_repeats(*seed).within(Stream::Training), HashSet::new());
        let start = || {
            let Some(positions) = &mut positions else { return Ok(openings.next()) };
            for _ in 0..MAX_REPEATS {
                let game = positions.next_start()?;
                if plays_on || seen.insert(game.key()) {
                    return Ok(Some(game));
                }
            }
            Ok(None)
        };
        self.play(self.task(samples), if plays_on { play.max_plies } else { 1 }, start, visit)?;
        if let Some((path, positions)) = play.positions.as_ref().zip(positions) {
            report_skipped(path, positions.skipped(), positions.problems());
        }
        Ok(())
    }

    fn task(&self, samples: usize) -> Task {
        let depth = self.config.search_depth(0.0);
        let sampling = Sampling {
            group_size: samples as u32,
            temperature: self.config.play.temperature as f32,
            legal_mask: true,
            ..Sampling::default()
        };
        match self.policy {
            Some(_) => {
                Task::Groups(GroupRules { sampling, scorer: Scorer::Engine, depth, audits: false })
            }
            None => Task::AllMoves { has_policy: false, depth },
        }
    }

    /// Goes on until `visit` breaks, or `start` has no more games and the last has ended.
    fn play(
        &self,
        task: Task,
        max_plies: usize,
        mut start: impl FnMut() -> Result<Option<Game>, Error>,
        mut visit: impl FnMut(&Game, &[(Move, Centipawns)]) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let mut new_games =
            |count| (0..count).map_while(|_| start().transpose()).collect::<Result<Vec<_>, _>>();
        let mut rollouts =
            Rollouts::new(&self.pool, Pool::submit, new_games(GAMES)?, max_plies, self.config.seed);
        while !self.stop.is_cancelled() {
            let ended = rollouts.games.take_ended();
            rollouts.games.add(new_games(ended as usize)?);
            let games = rollouts.games.take(BATCH);
            if !games.is_empty() {
                let (shown, legal_mask) = task.shown(&games);
                let logits =
                    self.policy.as_ref().map(|it| it.logits_of(&examples(&shown, legal_mask)));
                let logits = logits.transpose()?;
                rollouts.begin::<Error>(
                    (),
                    (games, task),
                    logits.unwrap_or_default(),
                    |_, _| Ok(Vec::new()),
                )?;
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
        Err(Error::failed("interrupted; nothing was written"))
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
