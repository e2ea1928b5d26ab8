//! Drawing a group of moves in a position, and giving each its score.

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game, MoveIndex};
use outply_model::Distribution;
use outply_proto::wire::Sampling;
use outply_proto::{DrawnMove, MIN_LOG_PROBABILITY};
use outply_reward::importance_weights;
use outply_uci::Search;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::searches::{Scorer, Scores, SearchId, Searches};

/// One group in this many, times the search's depth, is audited: all its legal moves are scored too.
/// Rewards only compare a group with itself, so without audits a collapsed policy would look perfect.
/// Deeper audits cost more, so they are rarer.
const AUDIT_ONE_IN: u32 = 64;
/// A missed mate would otherwise swamp the mean.
const MAX_CENTIPAWNS_LOST: i32 = 1000;

/// How groups are drawn and scored.
#[derive(Clone, Copy)]
pub struct GroupRules {
    pub sampling: Sampling,
    pub scorer: Scorer,
    pub depth: u32,
    pub audits: bool,
}

impl GroupRules {
    /// The moves that the policy chooses among, in the order of its logits.
    fn choices(&self, game: &Game) -> Vec<MoveIndex> {
        if self.sampling.legal_mask {
            game.legal_moves().iter().map(|&played| game.index(played)).collect()
        } else {
            MoveIndex::all().collect()
        }
    }
}

/// The moves that were drawn in one position.
#[derive(Default)]
pub struct Group {
    pub samples: Vec<DrawnMove>,
    /// The moves that top-k left to draw from.
    pub kept: Vec<u32>,
    /// Set if the samples were drawn without replacement.
    pub threshold: Option<f32>,
    /// Of an audited group, by the engine's scores and by the reward model's.
    pub centipawns_lost: Option<f32>,
    pub model_centipawns_lost: Option<f32>,
}

/// A group that waits for its scores.
pub struct PendingGroup {
    group: Group,
    /// The group's search, if it needs one, and where each legal sample is among its moves.
    search: Option<(SearchId, Vec<usize>)>,
    engine_audit: Option<SearchId>,
    model_audit: Option<SearchId>,
    /// The move that the game goes on with.
    pub next: Move,
}

/// The one search that scores a group's distinct legal moves. With fewer than two, there is nothing to
/// compare and no search.
pub fn group_search(game: &Game, drawn: impl Iterator<Item = Move>, depth: u32) -> Option<Search> {
    let mut moves = Vec::new();
    for played in drawn {
        if !moves.contains(&played) {
            moves.push(played);
        }
    }
    (moves.len() > 1).then(|| Search { game: game.recent(), moves, depth })
}

/// A search of every legal move.
pub fn full_search(game: &Game, depth: u32) -> Search {
    Search { game: game.recent(), moves: game.legal_moves().to_vec(), depth }
}

impl PendingGroup {
    /// Draws a group from the policy's `logits`, and adds the searches that it needs.
    pub fn draw(
        game: &Game,
        logits: &[f32],
        rules: &GroupRules,
        rng: &mut impl Rng,
        searches: &mut Searches,
    ) -> Self {
        let (moves, scorer) = (rules.choices(game), rules.scorer);
        let Sampling { temperature, distinct, game_temperature, .. } = rules.sampling;
        let (size, top_k) =
            (rules.sampling.group_size as usize, rules.sampling.top_k.map(|k| k as usize));
        let distribution = Distribution::new(logits, temperature, top_k);
        let (drawn, threshold) = if distinct {
            let (drawn, threshold) = distribution.sample_distinct(size, rng);
            (drawn, Some(threshold))
        } else {
            ((0..size).map(|_| distribution.sample(rng)).collect(), None)
        };
        let describe = |at| DrawnMove {
            log_probability: distribution.log_probability(at).max(MIN_LOG_PROBABILITY),
            index: moves[at],
            played: game.legal_move(moves[at]),
            cp: None,
        };
        let samples: Vec<DrawnMove> = drawn.into_iter().map(describe).collect();
        let legal = || samples.iter().filter_map(|sample| sample.played);

        let search = if let Scorer::Playouts = scorer {
            // Results are noisy, so a move that was drawn twice is played out twice.
            let moves: Vec<Move> = legal().collect();
            let places = (0..moves.len()).collect();
            Some((Search { game: game.clone(), moves, depth: rules.depth }, places))
        } else {
            group_search(game, legal(), rules.depth).map(|search| {
                let places = legal().map(|played| place(played, &search.moves)).collect();
                (search, places)
            })
        };
        let search = search.map(|(search, places)| (searches.add(scorer, search), places));
        let is_audited = rules.audits
            && legal().next().is_some()
            && rng.random_ratio(1, AUDIT_ONE_IN.saturating_mul(rules.depth));
        let mut audit =
            |scorer| is_audited.then(|| searches.add(scorer, full_search(game, rules.depth)));
        let engine_audit = audit(Scorer::Engine);
        let model_audit = if let Scorer::RewardModel = scorer { audit(scorer) } else { None };

        let own_draw = game_temperature.and_then(|temperature| {
            game.legal_move(moves[Distribution::new(logits, temperature, top_k).sample(rng)])
        });
        let next = own_draw.or(legal().next()).or_else(|| game.legal_moves().choose(rng).copied());
        let kept = top_k.map(|_| distribution.kept().map(|at| moves[at].get()).collect());
        Self {
            group: Group { samples, kept: kept.unwrap_or_default(), threshold, ..Group::default() },
            search,
            engine_audit,
            model_audit,
            next: next.expect("a game in play has a legal move"),
        }
    }

    /// Gives each legal sample its score.
    pub fn score(self, game: &Game, scores: &Scores) -> Group {
        let Self { mut group, search, engine_audit, model_audit, .. } = self;
        // A move that was not searched is its group's only one, and any score gives it the same reward.
        let legal = group.samples.iter_mut().filter(|sample| sample.played.is_some());
        for (at, sample) in legal.enumerate() {
            let score = search.as_ref().map(|(id, places)| scores[*id][places[at]]);
            sample.cp = Some(score.unwrap_or(Centipawns::DRAW));
        }
        group.centipawns_lost = engine_audit.map(|id| group.lost(game, &scores[id]));
        group.model_centipawns_lost = model_audit.map(|id| group.lost(game, &scores[id]));
        group
    }
}

impl Group {
    /// The centipawns that the policy's legal moves lose on average against the best, given the scores of
    /// `all` legal moves.
    fn lost(&self, game: &Game, all: &[Centipawns]) -> f32 {
        let best = all.iter().max().map_or(0, |best| best.get());
        let lost = |played| {
            (best - all[place(played, game.legal_moves())].get()).min(MAX_CENTIPAWNS_LOST) as f32
        };
        let legal = || self.samples.iter().filter(|sample| sample.played.is_some());
        let logs: Vec<f32> = legal().map(|sample| sample.log_probability).collect();
        let weights = importance_weights(&logs, self.threshold);
        legal().filter_map(|sample| sample.played).zip(weights).map(|(m, w)| w * lost(m)).sum()
    }
}

fn place(played: Move, moves: &[Move]) -> usize {
    moves.iter().position(|&each| each == played).expect("the move was searched")
}
