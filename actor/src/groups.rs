//! Drawing a group of moves in a position, and turning their scores into rewards.

use outply_engine::Search;
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game, MoveIndex};
use outply_model::{Distribution, Example, RewardModel};
use outply_proto::{MIN_LOG_PROBABILITY, Settings, wire};
use outply_reward::{Judged, importance_weights};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

/// One group in this many, times the search's depth, also has all its legal moves scored. Rewards only
/// compare a group with itself, so without this a collapsed policy would look perfect. The deeper the
/// search, the more groups an audit costs.
const AUDIT_ONE_IN: u32 = 64;
/// A missed mate would otherwise swamp the mean.
const MAX_CENTIPAWNS_LOST: i32 = 1000;

struct Drawn {
    index: MoveIndex,
    played: Option<Move>,
    log_probability: f32,
}

/// How the groups of an order are drawn and scored.
#[derive(Clone, Copy)]
pub struct Drawing<'a> {
    pub settings: &'a Settings,
    pub order: &'a wire::Order,
    pub has_model: bool,
}

/// A group that has been drawn and not yet scored.
pub struct Draw {
    samples: Vec<Drawn>,
    kept: Vec<u32>,
    /// Set if the samples were drawn without replacement.
    threshold: Option<f32>,
    /// The moves of the group's search, if it needs one.
    searched: Option<Vec<Move>>,
    audited: bool,
    /// The move that the game goes on with.
    pub next: Move,
}

/// The moves that the policy chooses among.
pub fn choices(game: &Game, settings: &Settings) -> Example {
    if settings.legal_mask {
        Example::legal(game)
    } else {
        Example::with_moves(game, MoveIndex::all())
    }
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

impl Draw {
    /// Draws a group, with replacement unless the order asks for distinct moves, and adds the searches that it needs to `searches`. With a reward
    /// model, only an audit needs one.
    pub fn new(
        game: &Game,
        (choices, logits): (&Example, &[f32]),
        Drawing { settings, order, has_model }: Drawing,
        rng: &mut impl Rng,
        searches: &mut Vec<Search>,
    ) -> Self {
        let moves: Vec<MoveIndex> = choices.moves().collect();
        let distribution = Distribution::new(logits, settings.temperature as f32, settings.top_k);
        let (drawn, threshold) = if order.distinct {
            let (drawn, threshold) = distribution.sample_distinct(settings.group_size, rng);
            (drawn, Some(threshold))
        } else {
            ((0..settings.group_size).map(|_| distribution.sample(rng)).collect(), None)
        };
        let describe = |at| {
            let log_probability = distribution.log_probability(at).max(MIN_LOG_PROBABILITY);
            Drawn { index: moves[at], played: game.legal_move(moves[at]), log_probability }
        };
        let samples: Vec<Drawn> = drawn.into_iter().map(describe).collect();
        let legal = || samples.iter().filter_map(|sample| sample.played);

        let depth = if order.group_depth > 0 { order.group_depth } else { settings.group_depth };
        let search = group_search(game, legal(), depth);
        let searched = search.as_ref().map(|search| search.moves.clone());
        searches.extend(search.filter(|_| !has_model));
        let audited =
            legal().next().is_some() && rng.random_ratio(1, AUDIT_ONE_IN.saturating_mul(depth));
        if audited {
            let moves = game.legal_moves().to_vec();
            searches.push(Search { game: game.recent(), moves, depth });
        }
        let own_draw = order.game_temperature.and_then(|temperature| {
            game.legal_move(
                moves[Distribution::new(logits, temperature, settings.top_k).sample(rng)],
            )
        });
        let next = own_draw.or(legal().next()).or_else(|| game.legal_moves().choose(rng).copied());
        let kept = settings.top_k.map(|_| distribution.kept().map(|at| moves[at].get()).collect());
        Self {
            next: next.expect("a game in play has a legal move"),
            kept: kept.unwrap_or_default(),
            threshold,
            samples,
            searched,
            audited,
        }
    }

    /// The distinct moves that need a score.
    pub fn compared(&self) -> &[Move] {
        self.searched.as_deref().unwrap_or_default()
    }

    /// On an audited group, what the samples lose by the reward model's own scores.
    pub fn lost_by(&self, model: &RewardModel, game: &Game) -> Option<f32> {
        let all = || model.scores(game.legal_moves().iter().map(|&played| (game, played)));
        self.audited.then(|| self.centipawns_lost(game, &all()))
    }

    /// Rewards the group, taking the results of its searches from `results`. `modelled` are the reward
    /// model's scores of [`Self::compared`].
    pub fn score(
        self,
        game: &Game,
        settings: &Settings,
        modelled: Option<Vec<Centipawns>>,
        results: &mut impl Iterator<Item = Vec<Centipawns>>,
    ) -> wire::Group {
        let moves = self.compared();
        let searched = || self.searched.as_ref().and_then(|_| results.next());
        let scores = modelled.or_else(searched).unwrap_or_default();
        let judge = |sample: &Drawn| Judged {
            played: sample.played,
            cp: sample.played.map(|played| score_of(played, moves, &scores)),
        };
        let judged: Vec<Judged> = self.samples.iter().map(judge).collect();
        let rewards = settings.reward.of_group(game, &judged);
        let samples = self.samples.iter().zip(&judged).zip(rewards);
        let audit = if self.audited { results.next() } else { None };
        wire::Group {
            position: Some(game.into()),
            samples: samples
                .map(|((drawn, judged), terms)| wire::Sample {
                    r#move: drawn.index.get(),
                    log_probability: drawn.log_probability,
                    legal: terms.legal,
                    cp: judged.cp.map_or(0, Centipawns::get),
                    reward: terms.total as f32,
                })
                .collect(),
            centipawns_lost: audit.map(|all| self.centipawns_lost(game, &all)),
            threshold: self.threshold,
            kept: self.kept,
        }
    }

    /// What the policy's legal moves lose on average against the best, given the scores of all.
    fn centipawns_lost(&self, game: &Game, all: &[Centipawns]) -> f32 {
        let best = all.iter().max().map_or(0, |best| best.get());
        let lost = |played| {
            (best - score_of(played, game.legal_moves(), all).get()).min(MAX_CENTIPAWNS_LOST) as f32
        };
        let legal = || self.samples.iter().filter(|sample| sample.played.is_some());
        let logs: Vec<f32> = legal().map(|sample| sample.log_probability).collect();
        let weights = importance_weights(&logs, self.threshold);
        legal().filter_map(|sample| sample.played).zip(weights).map(|(m, w)| w * lost(m)).sum()
    }
}

/// A move that was not searched is its group's only one, and any score gives it the same reward.
pub fn score_of(played: Move, moves: &[Move], scores: &[Centipawns]) -> Centipawns {
    moves.iter().position(|&each| each == played).map_or(Centipawns::DRAW, |at| scores[at])
}
