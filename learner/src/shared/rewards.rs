//! From scores to rewards. This is the only place where a training run works them out.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use outply_chess::Centipawns;
use outply_proto::{DrawnMove, ScoredGroup};
use outply_reward::{Reward, ScoredMove, Terms, Variant, importance_weights, is_flat};
use outply_run::Error;
use outply_run::scores::RewardProgram;

use crate::Config;
use crate::objective::on_policy::{GroupExample, Sample};
use crate::objective::{NetworkInput, column};
use crate::shared::scored_rows;
use crate::shared::sync::locked;

/// A group's rollout request, and its place in the answer. No two groups of a run share one.
pub type GroupId = (u64, usize);

/// A group that is ready to train on.
pub struct RewardedGroup {
    pub id: GroupId,
    /// The step of the weights that drew it.
    pub version: u64,
    pub scored: ScoredGroup,
    /// Each sample's reward and its parts, for the metrics and the dashboard.
    pub terms: Vec<Terms>,
    /// Whether its rewards are all equal, so that it has no policy gradient.
    pub is_flat: bool,
    /// All that the objective needs of it.
    pub example: GroupExample,
}

/// The run's reward, with its shaping and its variant.
#[derive(Clone)]
pub struct Rewards {
    /// If there is one, it is shown the rewards, and has the last word.
    program: Option<Arc<Mutex<RewardProgram>>>,
    reward: Reward,
    variant: Variant,
    shaping: bool,
    /// Whether the scores are the results of games.
    plays_out: bool,
    legal_mask: bool,
}

impl Rewards {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let timeout = Duration::from_secs_f64(config.reward.timeout_seconds);
        let program =
            config.reward.command.as_ref().map(|command| RewardProgram::start(command, timeout));
        let program = program.transpose()?;
        Ok(Self {
            program: program.map(|program| Arc::new(Mutex::new(program))),
            reward: config.reward()?,
            variant: config.grpo.reward,
            shaping: config.grpo.shaping,
            plays_out: config.plays_out(),
            legal_mask: config.play.legal_mask,
        })
    }

    /// Rewards the groups of one batch, which the weights of step `version` drew.
    pub fn of_batch(
        &self,
        groups: Vec<(GroupId, ScoredGroup)>,
        version: u64,
    ) -> Result<Vec<RewardedGroup>, Error> {
        let terms: Vec<_> = groups.iter().map(|(_, group)| self.terms(group)).collect();
        // A variant changes the totals, and one of them needs the whole batch for that.
        let mut totals = self.variant.rewards(&self.reward, &terms);
        if let Some(program) = &self.program {
            let rows: Vec<_> =
                groups.iter().map(|(_, group)| scored_rows::of_group(group)).collect();
            let answer = tokio::task::block_in_place(|| locked(program).rewards(&rows, &totals));
            totals = answer.map_err(|error| {
                Error::Failed(format!("{error}. The run is saved; repeat its command to go on"))
            })?;
        }
        let reward = |(((id, scored), mut terms), totals): ((_, Vec<Terms>), Vec<f32>)| {
            terms.iter_mut().zip(&totals).for_each(|(terms, &total)| terms.total = total.into());
            let example = self.example(&scored, &terms);
            RewardedGroup { id, version, scored, terms, is_flat: is_flat(&totals), example }
        };
        Ok(groups.into_iter().zip(terms).zip(totals).map(reward).collect())
    }

    /// The terms of each sample's reward.
    fn terms(&self, ScoredGroup { game, samples, .. }: &ScoredGroup) -> Vec<Terms> {
        if self.plays_out {
            return samples.iter().map(|sample| Terms::of_result(sample.cp)).collect();
        }
        let scored = samples.iter().map(|&DrawnMove { played, cp, .. }| ScoredMove { played, cp });
        self.reward.in_training(game, &scored.collect::<Vec<_>>(), self.shaping)
    }

    fn example(&self, group: &ScoredGroup, terms: &[Terms]) -> GroupExample {
        let ScoredGroup { game, samples, kept, threshold, .. } = group;
        let logs: Vec<f32> = samples.iter().map(|sample| sample.log_probability).collect();
        let weights = importance_weights(&logs, *threshold);
        let drawn = samples.iter().map(|sample| sample.index);
        // π and π_ref are normalised over the input's moves, so the sampler's probabilities must be too.
        let (input, log_total) = match (threshold, kept) {
            (Some(_), _) => (NetworkInput::with_moves(game, drawn), log_sum_exp(&logs)),
            (None, Some(kept)) => (NetworkInput::with_moves(game, kept.iter().copied()), 0.0),
            (None, None) => (NetworkInput::of_policy(game, self.legal_mask), 0.0),
        };
        let sample = |at: usize| Sample {
            column: column(&input, samples[at].index) as u16,
            behaviour: logs[at] - log_total,
            weight: weights[at],
            reward: terms[at].total as f32,
            cp: terms[at].cp.unwrap_or(Centipawns::MATED).get() as i16,
        };
        GroupExample { samples: (0..logs.len()).map(sample).collect(), input }
    }
}

fn log_sum_exp(logs: &[f32]) -> f32 {
    logs.iter().map(|&log| f64::from(log).exp()).sum::<f64>().ln() as f32
}
