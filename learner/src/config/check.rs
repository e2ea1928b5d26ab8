//! The range of each setting, and the settings that must agree.

use std::fmt::Display;
use std::ops::RangeInclusive;

use outply_proto::MAX_GROUP;
use outply_reward::Reward;

use super::{Config, Method, ORDERS_PER_ACTOR};
use crate::LearnerError;

fn within<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{key} is {value}; it must be from {} to {}", range.start(), range.end()))
}

/// TOML's integers are signed.
const MAX_INTEGER: u64 = i64::MAX as u64;

impl Config {
    /// Checks each value, and the ones that must agree. The error names the key.
    pub fn check(&self) -> Result<(), LearnerError> {
        self.check_values().and_then(|()| self.check_agreement()).map_err(LearnerError::Config)
    }

    fn check_values(&self) -> Result<(), String> {
        let Self { play, warm_start, grpo, optimizer, checkpoint, evaluation, .. } = self;
        if self.format > outply_store::FORMAT {
            return Err(format!("the settings have format {}; upgrade outply", self.format));
        }
        within("seed", self.seed, 0..=MAX_INTEGER)?;
        self.minutes.map_or(Ok(()), |minutes| within("minutes", minutes, 0.001..=1e7))?;
        self.steps.map_or(Ok(()), |steps| within("steps", steps, 1..=MAX_INTEGER))?;
        self.check_model()?;
        within("play.games", play.games, 4..=4096)?;
        within("play.max_plies", play.max_plies, 1..=10_000)?;
        within("play.order_size", play.order_size, 1..=256)?;
        within("play.temperature", play.temperature, 0.01..=100.0)?;
        within("play.top_k", play.top_k, 0..=MAX_GROUP)?;
        within("play.game_temperature", play.game_temperature.unwrap_or(0.0), 0.0..=100.0)?;
        within("play.endings", play.endings, 0.0..=1.0)?;
        within("play.resign_cp", play.resign_cp, 0..=10_000)?;
        within("scoring.depth", self.scoring.depth, 0..=30)?;
        within("scoring.late_depth", self.scoring.late_depth, 0..=30)?;
        within("scoring.late_fraction", self.scoring.late_fraction, 0.0..=1.0)?;
        Reward::new(self.reward)?;
        within("warm_start.fraction", warm_start.fraction, 0.0..=1.0)?;
        within("warm_start.depth", warm_start.depth, 1..=30)?;
        within("warm_start.positions_per_step", warm_start.positions_per_step, 1..=65_536)?;
        within("warm_start.learning_rate", warm_start.learning_rate, 0.0..=1.0)?;
        within("warm_start.reuse", warm_start.reuse, 1.0..=100.0)?;
        within("warm_start.memory", warm_start.memory, 1..=100_000_000)?;
        within("grpo.group_size", grpo.group_size, 2..=MAX_GROUP)?;
        within("grpo.groups_per_step", grpo.groups_per_step, 1..=65_536)?;
        within("grpo.learning_rate", grpo.learning_rate, 0.0..=1.0)?;
        within("grpo.beta", grpo.beta, 0.0..=1000.0)?;
        within("grpo.clip", grpo.clip, 0.001..=1.0)?;
        within("grpo.ranking", grpo.ranking, 0.0..=1000.0)?;
        within("grpo.ranking_cp", grpo.ranking_cp, 1.0..=20_000.0)?;
        within("grpo.reuse", grpo.reuse, 1.0..=100.0)?;
        within("grpo.memory", grpo.memory, 1..=100_000_000)?;
        within("grpo.max_lag", grpo.max_lag, 0..=1024)?;
        within("grpo.publish_every_steps", grpo.publish_every_steps, 1..=grpo.max_lag + 1)?;
        let Self { imitation, dpo, reward_model, .. } = self;
        within("imitation.positions_per_step", imitation.positions_per_step, 1..=65_536)?;
        within("imitation.learning_rate", imitation.learning_rate, 0.0..=1.0)?;
        within("dpo.beta", dpo.beta, 0.000_001..=1000.0)?;
        within("dpo.nll_weight", dpo.nll_weight, 0.0..=1000.0)?;
        within("dpo.pairs_per_step", dpo.pairs_per_step, 1..=65_536)?;
        within("dpo.learning_rate", dpo.learning_rate, 0.0..=1.0)?;
        within("dpo.passes", dpo.passes, 0.001..=1e6)?;
        within("reward_model.pairs_per_step", reward_model.pairs_per_step, 1..=65_536)?;
        within("reward_model.learning_rate", reward_model.learning_rate, 0.0..=1.0)?;
        within("reward_model.passes", reward_model.passes, 0.001..=1e6)?;
        within("optimizer.muon", optimizer.muon, 0.0..=100.0)?;
        within("optimizer.beta1", optimizer.beta1, 0.0..=0.9999)?;
        within("optimizer.beta2", optimizer.beta2, 0.0..=0.999_999)?;
        within("optimizer.epsilon", optimizer.epsilon, 1e-12..=1.0)?;
        within("optimizer.weight_decay", optimizer.weight_decay, 0.0..=1.0)?;
        within("optimizer.max_gradient_norm", optimizer.max_gradient_norm, 0.000_001..=1e9)?;
        within("checkpoint.every_steps", checkpoint.every_steps, 1..=MAX_INTEGER)?;
        within("checkpoint.every_minutes", checkpoint.every_minutes, 0.001..=1e7)?;
        within("checkpoint.keep", checkpoint.keep, 2..=1_000_000)?;
        within("evaluation.ladder_games", evaluation.ladder_games, 0..=100_000)?;
        within("evaluation.puzzle_count", evaluation.puzzle_count, 1..=10_000)?;
        within("evaluation.lease_seconds", evaluation.lease_seconds, 0.1..=86_400.0)?;
        within("evaluation.wait_seconds", evaluation.wait_seconds, 0.0..=86_400.0)?;
        for (key, games, least) in [
            ("evaluation.games", evaluation.games, 2),
            ("evaluation.promotion_games", evaluation.promotion_games, 2),
            ("evaluation.final_games", evaluation.final_games, 2),
            ("evaluation.ladder_games", evaluation.ladder_games as usize, 0),
        ] {
            within(key, games, least..=200_000)?;
            if games % 2 == 1 {
                return Err(format!(
                    "{key} is {games}; it must be even, for each colour to play each opening"
                ));
            }
        }
        self.promotion_test().map(drop)
    }

    fn check_agreement(&self) -> Result<(), String> {
        let data = &self.data;
        if self.method == Method::Imitation && data.games.is_empty() {
            return Err("imitation needs data.games; give --games FILE".into());
        }
        if matches!(self.method, Method::Dpo | Method::RewardModel) && data.pairs.is_none() {
            let command = self.method.command();
            return Err(format!("{command} needs --pairs FILE, which `outply pairs` makes"));
        }
        if data.min_rating.zip(data.max_rating).is_some_and(|(least, most)| least > most) {
            return Err("data.min_rating is above data.max_rating, so no game would be left".into());
        }
        if self.scoring.reward_model.is_some() && (self.grpo.shaping || self.play.resign_cp > 0) {
            return Err("a reward model's scores are not centipawns from a draw; with \
                        scoring.reward_model, set grpo.shaping=false and play.resign_cp=0"
                .into());
        }
        if self.play.top_k == 1 {
            return Err(
                "play.top_k is 1, so every group would be flat; use 2 or more, or 0 for all".into(),
            );
        }
        let least = (ORDERS_PER_ACTOR + 1) * self.order_size();
        if self.play.games < least {
            let games = self.play.games;
            return Err(format!(
                "play.games is {games}; it must be {least} or more, or play.order_size lower"
            ));
        }
        Ok(())
    }
}
