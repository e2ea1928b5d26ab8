//! The rollout loop: take some games, draw moves in them, have those scored, and play on.
//!
//! It is a pipeline. One batch's forward pass runs while the engines score the batches before it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game};
use outply_uci::{EngineError, Pending, Pool, Search};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::games::{ActiveGame, Games, resigns};
use crate::groups::{Group, GroupRules, PendingGroup, full_search};
use crate::positions::{draw, engine_move, is_policys_turn};
use crate::searches::{RunningSearches, Scorer, SearchId, Searches};

/// What to do in each position of a batch.
#[derive(Clone, Copy)]
pub enum Task {
    /// Score a group of the policy's moves.
    Groups(GroupRules),
    /// Score every legal move. Without a policy, the engine plays all the games on.
    AllMoves { has_policy: bool, depth: u32 },
}

impl Task {
    fn needs_logits(self, game: &Game) -> bool {
        match self {
            Self::Groups(_) => true,
            Self::AllMoves { has_policy, .. } => has_policy && is_policys_turn(game),
        }
    }

    /// The games that need the policy's logits, and whether those are of the legal moves alone.
    pub fn shown(self, active: &[ActiveGame]) -> (Vec<&Game>, bool) {
        let games = active.iter().map(|active| &active.game).filter(|game| self.needs_logits(game));
        (games.collect(), !matches!(self, Self::Groups(rules) if !rules.sampling.legal_mask))
    }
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
}

/// [`Pool::submit`], or one of its faster forms.
type Submit = fn(&Pool, Vec<Search>) -> Pending;

/// Some games, and the batches of their positions that are being scored. The caller tags each batch.
pub struct Rollouts<'a, Tag> {
    pub games: Games,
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
        Self { games, pool, submit, rng, pending: VecDeque::new() }
    }

    /// Makes what is drawn next depend on `seed` alone.
    pub fn reseed(&mut self, seed: u64) {
        self.rng = ChaCha8Rng::seed_from_u64(seed);
    }

    /// The tag of the batch that [`Self::finish`] would finish.
    pub fn oldest(&self) -> Option<&Tag> {
        self.pending.front().map(|batch| &batch.tag)
    }

    /// The tag of the batch that was begun last.
    pub fn newest(&mut self) -> Option<&mut Tag> {
        self.pending.back_mut().map(|batch| &mut batch.tag)
    }

    /// How many batches have been begun and not finished.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// Draws moves in some of [`Self::games`], and hands the searches to the engines. `logits` are the
    /// policy's for [`Task::shown`], and `judge` scores the searches that are not the engines'.
    pub fn begin<E>(
        &mut self,
        tag: Tag,
        (active, task): (Vec<ActiveGame>, Task),
        logits: Vec<Vec<f32>>,
        judge: impl FnOnce(&[Search], &mut ChaCha8Rng) -> Result<Vec<Vec<Centipawns>>, E>,
    ) -> Result<(), E> {
        let (mut searches, mut logits, rng) = (Searches::default(), logits.iter(), &mut self.rng);
        let rollout = |active: ActiveGame| {
            let game = &active.game;
            let logits = task.needs_logits(game).then(|| logits.next()).flatten();
            let rollout = match task {
                Task::Groups(rules) => {
                    let logits = logits.expect("each game that is shown has logits");
                    let group = PendingGroup::draw(game, logits, &rules, rng, &mut searches);
                    PendingRollout::Group { group, resign_cp: rules.sampling.resign_cp }
                }
                Task::AllMoves { depth, .. } => PendingRollout::AllMoves {
                    search: searches.add(Scorer::Engine, full_search(game, depth)),
                    policy_move: logits.map(|logits| draw(game, logits, rng)),
                },
            };
            (active, rollout)
        };
        let rollouts = active.into_iter().map(rollout).collect();
        let submit = |all| (self.submit)(self.pool, all);
        let searches = searches.start(submit, |own| judge(own, &mut self.rng))?;
        self.pending.push_back(PendingBatch { tag, rollouts, searches });
        Ok(())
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
        Ok(Some(Finished { tag: batch.tag, engine_time }))
    }
}

#[cfg(test)]
mod tests {
    use outply_chess::Openings;
    use outply_uci::find_stockfish;

    use super::*;

    /// Only one move is legal, so its group needs no search, and those after it must not shift.
    const FORCED: &str = "7k/8/8/8/8/8/r7/K6r w - - 0 1";

    #[test]
    fn each_sample_gets_the_score_of_its_own_move_among_audits_and_unsearched_groups() {
        let pool = Pool::start(&find_stockfish(None).unwrap(), 1).unwrap();
        let forced = Game::from_fen(FORCED).unwrap();
        assert_eq!(forced.legal_moves().len(), 1);
        let starts = Openings::new(1).take(200).flat_map(|game| [forced.clone(), game]).collect();
        let sampling = outply_proto::wire::Sampling {
            group_size: 4,
            temperature: 1.0,
            legal_mask: true,
            distinct: true,
            ..Default::default()
        };
        let rules = GroupRules { sampling, scorer: Scorer::Engine, depth: 1, audits: true };
        let mut rollouts = Rollouts::new(&pool, Pool::submit, starts, 10, 0);
        let games = rollouts.games.take(400);
        let even = games.iter().map(|each| vec![0.0; each.game.legal_moves().len()]).collect();
        rollouts.begin((), (games, Task::Groups(rules)), even, |_, _| Err(())).unwrap();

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
