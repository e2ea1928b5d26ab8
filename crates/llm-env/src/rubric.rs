//! The reward of a finished episode. It is pure: engine scores come in as numbers.

use serde::{Deserialize, Serialize};

use crate::accuracy::{expected_score, harmonic_mean};

/// This many illegal replies end an episode.
pub(crate) const MAX_ILLEGAL: usize = 5;
const ILLEGAL_COST: f64 = 0.1;
/// At this score or less, a player who repeats moves is escaping a loss.
const LOST_CP: i32 = -200;

/// How an episode is scored.
///
/// `Classic` takes the outcome, the moves' quality and the penalty as they come. `Guarded` measures the outcome
/// against the start, and no way of ending early pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Rubric {
    Guarded,
    Classic,
}

/// Why an episode ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    /// The player gave mate.
    Won,
    /// The player was mated.
    Lost,
    /// Stalemate, or too little material.
    Drawn,
    /// Threefold repetition, or the fifty-move rule.
    Repetition,
    /// The player has made `max_agent_moves` moves.
    MoveLimit,
    /// The player has given five illegal replies.
    IllegalReplies,
    /// The caller closed it early.
    Abandoned,
}

/// What the rubric needs to know. Scores are for the player.
pub(crate) struct FinishedEpisode {
    pub end: End,
    pub start_cp: i32,
    pub final_cp: i32,
    pub accuracies: Vec<f64>,
    pub max_moves: usize,
    pub illegal: usize,
}

/// An episode's reward, its terms and its metrics.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The sum of the next three.
    pub reward: f64,
    /// The result; under `guarded`, less the expectation at the start.
    pub outcome: f64,
    /// The harmonic mean of the moves' accuracy, from 0 to 1.
    pub move_quality: f64,
    /// −0.1 for each illegal reply.
    pub illegal_move_penalty: f64,
    /// The player's expected score at the start.
    pub start_win_probability: f64,
    /// The player's legal moves.
    pub agent_moves: u32,
    /// Its illegal, unclear or cut-off replies.
    pub illegal_moves: u32,
    /// Why it ended.
    pub end: End,
}

impl Rubric {
    pub(crate) fn score(self, episode: FinishedEpisode) -> Score {
        let FinishedEpisode { end, start_cp, final_cp, mut accuracies, max_moves, illegal } =
            episode;
        let (start, expected) = (expected_score(start_cp), expected_score(final_cp));
        let (is_guarded, agent_moves) = (self == Self::Guarded, accuracies.len() as u32);
        let result = match end {
            End::Won => 1.0,
            End::Lost => 0.0,
            End::IllegalReplies | End::Abandoned if is_guarded => 0.0,
            End::Repetition if is_guarded && final_cp <= LOST_CP => 0.0,
            End::Repetition if is_guarded => expected.min(0.5),
            End::Drawn | End::Repetition => 0.5,
            End::MoveLimit | End::IllegalReplies | End::Abandoned => expected,
        };
        // The moves that were dodged get the least accuracy there is, so any real ones would do as well.
        let has_dodged = matches!(end, End::Repetition | End::IllegalReplies | End::Abandoned);
        if is_guarded && has_dodged && agent_moves > 0 {
            accuracies.resize(max_moves, 0.0);
        }
        let outcome = if is_guarded { result - start } else { result };
        let move_quality = harmonic_mean(&accuracies) / 100.0;
        let illegal_move_penalty = 0.0 - ILLEGAL_COST * illegal as f64;
        Score {
            reward: outcome + move_quality + illegal_move_penalty,
            outcome,
            move_quality,
            illegal_move_penalty,
            start_win_probability: start,
            agent_moves,
            illegal_moves: illegal as u32,
            end,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn reward(rubric: Rubric, end: End, final_cp: i32, accuracies: &[f64], illegal: usize) -> f64 {
        let accuracies = accuracies.to_vec();
        rubric
            .score(FinishedEpisode {
                end,
                start_cp: 0,
                final_cp,
                accuracies,
                max_moves: 20,
                illegal,
            })
            .reward
    }

    #[test]
    fn classic_is_the_plain_sum_and_guarded_subtracts_the_start() {
        let moves = [100.0, 80.0, 50.0];
        assert!((reward(Rubric::Classic, End::Won, 1000, &moves, 2) - 1.505_882).abs() < 1e-6);
        assert!((reward(Rubric::Guarded, End::Won, 1000, &moves, 2) - 1.005_882).abs() < 1e-6);
        assert!((reward(Rubric::Classic, End::MoveLimit, 100, &moves, 0) - 1.296_908).abs() < 1e-6);
        assert_eq!(reward(Rubric::Classic, End::IllegalReplies, 0, &[], 5), 0.0);
    }

    #[test]
    fn no_way_of_playing_on_pays_less_than_quitting_or_repeating_when_lost_unless_classic() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut classic_paid = 0;
        for _ in 0..2000 {
            let moves: Vec<f64> =
                (0..rng.random_range(1..=20)).map(|_| rng.random_range(0.0..=100.0)).collect();
            let (so_far, illegal) =
                (&moves[..rng.random_range(0..moves.len())], rng.random_range(0..5));
            let (cp, later_cp) = (rng.random_range(-1000..1000), rng.random_range(-1000..1000));
            let end = [End::Won, End::Lost, End::Drawn, End::MoveLimit][rng.random_range(0..4)];
            let pays = |rubric| {
                let quit = reward(rubric, End::IllegalReplies, cp, so_far, 5);
                let repeat = reward(rubric, End::Repetition, cp.min(LOST_CP), so_far, illegal);
                quit.max(repeat) > reward(rubric, end, later_cp, &moves, illegal) + 1e-12
            };
            assert!(!pays(Rubric::Guarded), "{end:?} {moves:?}");
            classic_paid += u32::from(pays(Rubric::Classic));
        }
        assert!(classic_paid > 200);
    }
}
