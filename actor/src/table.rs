//! Filling orders. One order's forward pass runs while the engines score the orders before it.

use std::collections::VecDeque;
use std::time::Instant;

use outply_engine::{EngineError, Pending, Pool};
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};
use outply_model::{Policy, RewardModel};
use outply_proto::{Settings, wire};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::games::{Games, Turn, resigns};
use crate::groups::{Draw, Drawing, choices};
use crate::surveys;

enum Work {
    Groups(Vec<Draw>),
    /// The policy's move, where it is the policy that goes on with the game.
    Surveys(Vec<Option<Move>>),
}

/// An order whose searches are with the engines.
struct Begun {
    batch: wire::Batch,
    turns: Vec<Turn>,
    work: Work,
    resign_cp: u32,
    scores: Pending,
}

/// The games and the open orders of one connection.
pub struct Table<'a> {
    /// Scores the groups in place of the engines, which then only audit.
    pub reward_model: Option<RewardModel>,
    settings: Settings,
    pool: &'a Pool,
    rng: ChaCha8Rng,
    games: Games,
    begun: VecDeque<Begun>,
}

impl<'a> Table<'a> {
    pub fn new(settings: Settings, seed: u64, starts: Vec<Game>, pool: &'a Pool) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let games = Games::new(starts, settings.max_plies, &mut rng);
        Self { reward_model: None, settings, pool, rng, games, begun: VecDeque::new() }
    }

    pub fn is_idle(&self) -> bool {
        self.begun.is_empty()
    }

    /// Runs the policy, and hands the searches to the engines.
    pub fn begin(&mut self, order: &wire::Order, starts: Vec<Game>, policy: &Policy, version: u64) {
        let clock = Instant::now();
        self.games.add(starts);
        let turns = self.games.take(order.count as usize);
        let games: Vec<&Game> = turns.iter().map(|turn| &turn.game).collect();
        let mut searches = Vec::new();
        let work = if order.surveys {
            searches
                .extend(games.iter().map(|game| surveys::search(game, self.settings.survey_depth)));
            Work::Surveys(surveys::policy_moves(&games, policy, &mut self.rng))
        } else {
            let examples: Vec<_> = games.iter().map(|game| choices(game, &self.settings)).collect();
            let logits = policy.logits_of(&examples);
            let has_model = self.reward_model.is_some();
            let drawing = Drawing { settings: &self.settings, order, has_model };
            let draw = |at: usize| {
                let options = (&examples[at], &logits[at][..]);
                Draw::new(games[at], options, drawing, &mut self.rng, &mut searches)
            };
            Work::Groups((0..games.len()).map(draw).collect())
        };
        let inference_seconds = clock.elapsed().as_secs_f32();
        let batch =
            wire::Batch { order: order.id, version, inference_seconds, ..Default::default() };
        let (resign_cp, scores) = (order.resign_cp, self.pool.submit_request(searches));
        self.begun.push_back(Begun { batch, turns, work, resign_cp, scores });
    }

    /// The reward model's scores of every group's distinct moves, one after another.
    fn model_scores(
        &self,
        batch: &mut wire::Batch,
        turns: &[Turn],
        draws: &[Draw],
    ) -> Option<std::vec::IntoIter<Centipawns>> {
        let (model, clock) = (self.reward_model.as_ref()?, Instant::now());
        let groups = || turns.iter().map(|turn| &turn.game).zip(draws);
        let moves =
            groups().flat_map(|(game, draw)| draw.compared().iter().map(move |&each| (game, each)));
        let scores = model.scores(moves);
        batch.model_centipawns_lost =
            groups().filter_map(|(game, draw)| draw.lost_by(model, game)).collect();
        batch.inference_seconds += clock.elapsed().as_secs_f32();
        Some(scores.into_iter())
    }

    /// Waits for the oldest order's scores, and plays a move in each of its games.
    pub fn finish(&mut self) -> Result<Option<wire::Batch>, EngineError> {
        let Some(Begun { mut batch, turns, work, resign_cp, scores }) = self.begun.pop_front()
        else {
            return Ok(None);
        };
        let clock = Instant::now();
        let mut results = scores.wait()?.into_iter();
        batch.engine_seconds = clock.elapsed().as_secs_f32();
        match work {
            Work::Groups(draws) => {
                let mut modelled = self.model_scores(&mut batch, &turns, &draws);
                for (turn, draw) in turns.into_iter().zip(draws) {
                    let (next, count) = (draw.next, draw.compared().len());
                    let scores = modelled.as_mut().map(|all| all.take(count).collect());
                    let group = draw.score(&turn.game, &self.settings, scores, &mut results);
                    let best = group.samples.iter().map(|sample| sample.cp).max().unwrap_or(0);
                    batch.groups.push(group);
                    if resigns(&turn.game, best, resign_cp, &mut self.rng) {
                        self.games.abandon(turn);
                    } else {
                        self.games.advance(turn, next);
                    }
                }
            }
            Work::Surveys(moves) => {
                for ((turn, next), scores) in turns.into_iter().zip(moves).zip(results) {
                    batch.surveys.push(surveys::survey(&turn.game, &scores));
                    let by_engine = || surveys::engine_move(&turn.game, &scores, &mut self.rng);
                    let next = next.unwrap_or_else(by_engine);
                    self.games.advance(turn, next);
                }
            }
        }
        batch.games_ended = self.games.take_ended();
        Ok(Some(batch))
    }
}
