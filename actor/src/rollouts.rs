//! The rollout loop: take some games, draw moves in them, have those scored, and play on.
//!
//! It is a pipeline. One batch's forward pass runs while the engines score the batches before it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use outply_engine::{EngineError, Pending, Pool, Search};
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};
use outply_model::{Policy, RewardModel};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::games::{ActiveGame, Games, resigns};
use crate::groups::{Group, GroupRules, PendingGroup, full_search};
use crate::positions::{engine_move, policy_moves};
use crate::searches::{RunningSearches, Scorer, SearchId, Searches};

/// What to do in each position of a batch.
#[derive(Clone, Copy)]
pub enum Task<'a> {
    /// Score a group of the policy's moves.
    Groups(&'a Policy, GroupRules),
    /// Score every legal move. Without a policy, the engine plays all the games on.
    AllMoves { policy: Option<&'a Policy>, depth: u32 },
}

/// What a [`Task`] yields for one position.
pub enum Rollout<'a> {
    Group(Group),
    /// In the order of [`Game::legal_moves`].
    AllMoves(&'a [Centipawns]),
}

/// A batch that has been scored.
pub struct Finished<Tag> {
    pub tag: Tag,
    pub inference_time: Duration,
    /// The time spent waiting for the engines.
    pub engine_time: Duration,
}

enum PendingRollout {
    Group { group: PendingGroup, resign_cp: u32 },
    AllMoves { search: SearchId, policy_move: Option<Move> },
}

struct PendingBatch<Tag> {
    tag: Tag,
    rollouts: Vec<(ActiveGame, PendingRollout)>,
    searches: RunningSearches,
    inference_time: Duration,
}

/// [`Pool::submit`] or [`Pool::submit_request`].
type Submit = fn(&Pool, Vec<Search>) -> Pending;

/// Some games, and the batches of their positions that are being scored. The caller tags each batch.
pub struct Rollouts<'a, Tag> {
    pub games: Games,
    /// Scores the groups in place of the engines, which then only audit.
    pub reward_model: Option<RewardModel>,
    pool: &'a Pool,
    submit: Submit,
    rng: ChaCha8Rng,
    pending: VecDeque<PendingBatch<Tag>>,
}

impl<'a, Tag> Rollouts<'a, Tag> {
    pub fn new(
        pool: &'a Pool,
        submit: Submit,
        starts: Vec<Game>,
        max_plies: usize,
        seed: u64,
    ) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let games = Games::new(starts, max_plies, &mut rng);
        Self { games, reward_model: None, pool, submit, rng, pending: VecDeque::new() }
    }

    /// Makes what is drawn next depend on `seed` alone.
    pub fn reseed(&mut self, seed: u64) {
        self.rng = ChaCha8Rng::seed_from_u64(seed);
    }

    /// The tag of the batch that [`Self::finish`] would finish.
    pub fn oldest(&self) -> Option<&Tag> {
        self.pending.front().map(|batch| &batch.tag)
    }

    /// How many batches have been begun and not finished.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// Runs the policy in some of [`Self::games`], and hands the searches to the engines.
    pub fn begin(&mut self, tag: Tag, active: Vec<ActiveGame>, task: Task) {
        let (clock, mut searches) = (Instant::now(), Searches::default());
        let games: Vec<&Game> = active.iter().map(|active| &active.game).collect();
        let rollouts = match task {
            Task::Groups(policy, rules) => self.draw_groups(&games, policy, rules, &mut searches),
            Task::AllMoves { policy, depth } => {
                let moves = match policy {
                    Some(policy) => policy_moves(&games, policy, &mut self.rng),
                    None => vec![None; games.len()],
                };
                let rollout = |(game, policy_move): (&&Game, _)| PendingRollout::AllMoves {
                    search: searches.add(Scorer::Engine, full_search(game, depth)),
                    policy_move,
                };
                games.iter().zip(moves).map(rollout).collect()
            }
        };
        let searches =
            searches.start(|all| (self.submit)(self.pool, all), self.reward_model.as_ref());
        let rollouts = active.into_iter().zip(rollouts).collect();
        self.pending.push_back(PendingBatch {
            tag,
            rollouts,
            searches,
            inference_time: clock.elapsed(),
        });
    }

    fn draw_groups(
        &mut self,
        games: &[&Game],
        policy: &Policy,
        rules: GroupRules,
        searches: &mut Searches,
    ) -> Vec<PendingRollout> {
        let scorer = if self.reward_model.is_some() { Scorer::RewardModel } else { Scorer::Engine };
        let choices: Vec<_> = games.iter().map(|game| rules.choices(game)).collect();
        let logits = policy.logits_of(&choices);
        let draw = |at: usize| {
            let options = (&choices[at], &logits[at][..]);
            let group =
                PendingGroup::draw(games[at], options, &rules, scorer, &mut self.rng, searches);
            PendingRollout::Group { group, resign_cp: rules.resign_cp }
        };
        (0..games.len()).map(draw).collect()
    }

    /// Waits for the oldest batch's scores, shows `visit` each of its rollouts, and plays a move in each of
    /// its games. `None` if no batch is pending.
    pub fn finish(
        &mut self,
        mut visit: impl FnMut(&Game, Rollout),
    ) -> Result<Option<Finished<Tag>>, EngineError> {
        let Some(batch) = self.pending.pop_front() else { return Ok(None) };
        let clock = Instant::now();
        let scores = batch.searches.wait()?;
        let engine_time = clock.elapsed();
        for (active, rollout) in batch.rollouts {
            let game = &active.game;
            let next = match rollout {
                PendingRollout::Group { group, resign_cp } => {
                    let (next, group) = (group.next, group.score(game, &scores));
                    let cps =
                        group.samples.iter().map(|sample| sample.cp.map_or(0, Centipawns::get));
                    let gives_up = resigns(game, cps.max().unwrap_or(0), resign_cp, &mut self.rng);
                    visit(game, Rollout::Group(group));
                    (!gives_up).then_some(next)
                }
                PendingRollout::AllMoves { search, policy_move } => {
                    visit(game, Rollout::AllMoves(&scores[search]));
                    policy_move.or_else(|| Some(engine_move(game, &scores[search], &mut self.rng)))
                }
            };
            match next {
                Some(played) => self.games.advance(active, played),
                None => self.games.abandon(active),
            }
        }
        Ok(Some(Finished { tag: batch.tag, inference_time: batch.inference_time, engine_time }))
    }
}

#[cfg(test)]
mod tests {
    use outply_engine::find_stockfish;
    use outply_game::Openings;
    use outply_model::{Architecture, Compute, Design, Head, Layout, Weights};

    use super::*;

    /// Only one move is legal, so its group needs no search, and those after it must not shift.
    const FORCED: &str = "7k/8/8/8/8/8/r7/K6r w - - 0 1";

    #[test]
    fn each_sample_gets_the_score_of_its_own_move_among_audits_and_unsearched_groups() {
        let pool = Pool::start(&find_stockfish(None).unwrap(), 1).unwrap();
        let layout = Layout::new(Architecture::sparse(64), Design::Sparse, Head::Moves);
        let policy = Weights::random(layout, 0).on(Compute::cpu());
        let forced = Game::from_fen(FORCED).unwrap();
        assert_eq!(forced.legal_moves().len(), 1);
        let starts = Openings::new(1).take(200).flat_map(|game| [forced.clone(), game]).collect();
        let rules = GroupRules {
            size: 4,
            temperature: 1.0,
            top_k: None,
            legal_mask: true,
            distinct: true,
            depth: 1,
            audits: true,
            game_temperature: None,
            resign_cp: 0,
        };
        let mut rollouts = Rollouts::new(&pool, Pool::submit, starts, 10, 0);
        let games = rollouts.games.take(400);
        rollouts.begin((), games, Task::Groups(&policy, rules));

        let (mut searched, mut audited) = (0, 0);
        let check = |game: &Game, rollout: Rollout| {
            let Rollout::Group(group) = rollout else { panic!("groups were asked for") };
            let moves: Vec<Move> = group.samples.iter().flat_map(|sample| sample.played).collect();
            let found: Vec<_> = group.samples.iter().flat_map(|sample| sample.cp).collect();
            audited += usize::from(group.centipawns_lost.is_some());
            if moves.len() == 1 {
                return assert_eq!(found, [Centipawns::DRAW]);
            }
            let alone = pool.submit(vec![Search { game: game.recent(), moves, depth: 1 }]);
            assert_eq!(found, alone.wait().unwrap()[0], "{}", game.fen());
            searched += 1;
        };
        rollouts.finish(check).unwrap().unwrap();
        assert!(searched >= 190 && audited > 0, "{searched} searched, {audited} audited");
    }
}
