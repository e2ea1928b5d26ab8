//! The bounded reward of one move.

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game};
use serde::Serialize;

use crate::shaped;

/// The weights of the reward's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RewardWeights {
    /// The weight of a move's engine score against the best of its group.
    pub quality: f64,
    /// The bonus for giving checkmate.
    pub mate: f64,
    /// The penalty for reaching a position that the game has already seen.
    pub repetition: f64,
    /// The loss, in centipawns, at which quality reaches 0.
    pub scale_cp: f64,
}

impl Default for RewardWeights {
    fn default() -> Self {
        Self { quality: 1.0, mate: 0.25, repetition: 0.25, scale_cp: 200.0 }
    }
}

/// A move and its score.
#[derive(Clone, Copy, Debug)]
pub struct ScoredMove {
    /// The move, or `None` for an illegal one.
    pub played: Option<Move>,
    /// The engine's score of the move, for the mover.
    pub cp: Option<Centipawns>,
}

/// A reward and its parts. The parts are unweighted, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Terms {
    /// The reward.
    pub total: f64,
    /// Whether the move is legal.
    pub legal: bool,
    /// 1 for the best move, falling to 0 as centipawns are lost.
    pub quality: f64,
    /// 1 if the move gives checkmate.
    pub mate: f64,
    /// 1 if the move reaches a position already seen.
    pub repetition: f64,
    /// The score that they come from. An illegal move has none.
    #[serde(skip)]
    pub cp: Option<Centipawns>,
}

impl Terms {
    /// The reward of a move that was played out: 1 for a win, ½ for a draw and 0 for a loss. An illegal move has no
    /// `result`, and earns 1 less than a loss.
    pub fn of_result(result: Option<Centipawns>) -> Self {
        let total = result.map_or(-1.0, |cp| 0.5 + 0.5 * f64::from(cp.get().signum()));
        Self {
            total,
            legal: result.is_some(),
            quality: 0.0,
            mate: 0.0,
            repetition: 0.0,
            cp: result,
        }
    }
}

/// The reward function, with weights that keep it bounded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reward(RewardWeights);

impl Reward {
    /// Checks the weights. The error names the setting to change.
    pub fn new(weights: RewardWeights) -> Result<Self, String> {
        let RewardWeights { quality, mate, repetition, scale_cp } = weights;
        for (name, weight) in [("quality", quality), ("mate", mate), ("repetition", repetition)] {
            if !(0.0..=100.0).contains(&weight) {
                return Err(format!("reward.{name} is {weight}; it must be from 0 to 100"));
            }
        }
        if !(1.0..=20_000.0).contains(&scale_cp) {
            return Err(format!("reward.scale_cp is {scale_cp}; it must be from 1 to 20000"));
        }
        Ok(Self(weights))
    }

    /// The weights.
    pub fn weights(&self) -> RewardWeights {
        self.0
    }

    /// The least and the most that a legal move can earn.
    pub fn legal_bounds(&self) -> (f64, f64) {
        (-self.0.repetition, self.0.quality + self.0.mate)
    }

    /// What an illegal move earns: 1 less than the worst legal move, whatever the weights.
    pub fn illegal(&self) -> f64 {
        self.legal_bounds().0 - 1.0
    }

    /// Rewards a move against the score of the best one. Quality is 0 if either score is absent.
    pub fn of(&self, game: &Game, scored: ScoredMove, best_cp: Option<Centipawns>) -> Terms {
        let Some(played) = scored.played else {
            let total = self.illegal();
            return Terms {
                total,
                legal: false,
                quality: 0.0,
                mate: 0.0,
                repetition: 0.0,
                cp: None,
            };
        };
        let quality = scored.cp.zip(best_cp).map_or(0.0, |(cp, best)| {
            let lost = f64::from((best.get() - cp.get()).max(0));
            (1.0 - lost / self.0.scale_cp).max(0.0)
        });
        let facts = game.facts(played);
        let mate = f64::from(facts.checks && game.mates(played));
        let repetition = f64::from(facts.repeats);
        let total = self.0.quality * quality + self.0.mate * mate - self.0.repetition * repetition;
        Terms { total, legal: true, quality, mate, repetition, cp: scored.cp }
    }

    /// Rewards each move of a group against the group's best.
    pub fn of_group(&self, game: &Game, moves: &[ScoredMove]) -> Vec<Terms> {
        let best = moves.iter().filter_map(|scored| scored.played.and(scored.cp)).max();
        moves.iter().map(|&scored| self.of(game, scored, best)).collect()
    }

    /// The same as training does it, which with `shaping` first replaces each score by its [`shaped`] one.
    pub fn in_training(&self, game: &Game, moves: &[ScoredMove], shaping: bool) -> Vec<Terms> {
        let shape = |&ScoredMove { played, cp }: &ScoredMove| match played.zip(cp) {
            Some((legal, cp)) if shaping => {
                ScoredMove { played, cp: Some(shaped(game, legal, cp)) }
            }
            _ => ScoredMove { played, cp },
        };
        self.of_group(game, &moves.iter().map(shape).collect::<Vec<_>>())
    }
}
