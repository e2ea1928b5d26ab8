//! Checking the settings: each against its range, and those that must agree against each other.

use outply_reward::Variant;

use crate::Error;
use crate::config::tables::within;
use crate::config::{Config, Inference, Method, Opponent, Source};

impl Config {
    /// Checks each value, and the ones that must agree. The error names the key.
    pub fn check(&self) -> Result<(), Error> {
        self.check_values().and_then(|()| self.check_agreement()).map_err(Error::Input)?;
        self.reward().and(self.promotion_test()).map(drop)
    }

    pub(crate) fn check_values(&self) -> Result<(), String> {
        let Self { grpo, evaluation, .. } = self;
        if self.format > crate::store::FORMAT {
            return Err(format!("the settings have format {}; upgrade outply", self.format));
        }
        self.check_ranges()?;
        self.model.check_ranges()?;
        self.play.check_ranges()?;
        self.scoring.check_ranges()?;
        self.warm_start.check_ranges()?;
        self.grpo.check_ranges()?;
        self.data.check_ranges()?;
        self.imitation.check_ranges()?;
        self.dpo.check_ranges()?;
        self.reward_model.check_ranges()?;
        self.optimizer.check_ranges()?;
        self.checkpoint.check_ranges()?;
        self.evaluation.check_ranges()?;
        self.record.check_ranges()?;
        self.reward.check_ranges()?;
        self.check_model()?;
        Opponent::parse(self.play.opponent.as_deref())?;
        within("grpo.publish_every_steps", grpo.publish_every_steps, 1..=grpo.max_lag + 1)?;
        for (key, games) in [
            ("evaluation.games", evaluation.games),
            ("evaluation.promotion_games", evaluation.promotion_games),
            ("evaluation.final_games", evaluation.final_games),
            ("evaluation.ladder_games", evaluation.ladder_games as usize),
        ] {
            if games % 2 == 1 {
                return Err(format!(
                    "{key} is {games}; it must be even, for each colour to play each opening"
                ));
            }
        }
        Ok(())
    }

    /// The result of a game is no score, so nothing that reads scores can go with it.
    fn check_source(&self) -> Result<(), String> {
        if self.reward.source == Source::Engine {
            return match self.opponent() {
                Opponent::Itself => Ok(()),
                _ => Err("play.opponent is met only in games that are played out; add --set reward.source=outcome".into()),
            };
        }
        let readers = [
            ("grpo.shaping", self.grpo.shaping, "false"),
            ("grpo.ranking", self.grpo.ranking > 0.0, "0"),
            ("grpo.value", self.grpo.value > 0.0, "0"),
            ("grpo.reward", self.grpo.reward != Variant::Sound, "sound"),
            ("play.resign_cp", self.play.resign_cp > 0, "0"),
            ("record.scores", self.record.scores, "false"),
            ("scoring.reward_model", self.scoring.reward_model.is_some(), "none"),
        ];
        readers.into_iter().find(|(_, is_on, _)| *is_on).map_or(Ok(()), |(key, _, off)| {
            Err(format!(
                "{key} works on scores, and reward.source=outcome has none; set {key}={off}"
            ))
        })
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
        self.check_source()?;
        let needs_winner = self.grpo.shaping || self.grpo.value > 0.0 || self.play.resign_cp > 0;
        if self.scoring.reward_model.is_some() && needs_winner {
            return Err("a reward model's scores rank moves but do not say who is winning; with \
                        scoring.reward_model, set grpo.shaping=false, grpo.value=0 and play.resign_cp=0"
                .into());
        }
        if !data.scores.is_empty() && !self.has_warm_start() {
            return Err(
                "data.scores feeds the warm start, and this run has none; use `outply pretrain`, \
                        which also takes --init, and leave out --games"
                    .into(),
            );
        }
        if self.record.scores && self.scoring.reward_model.is_some() {
            return Err("record.scores keeps an engine's scores, and a reward model's are not those; set one of the two".into());
        }
        if self.deterministic && (self.steps.is_none() || self.minutes.is_some()) {
            return Err(
                "a deterministic run cannot depend on the clock; give --steps, and no --minutes"
                    .into(),
            );
        }
        if self.deterministic && self.play.inference == Inference::Learner {
            return Err(
                "in a deterministic run each request is played with fixed weights, which the \
                        learner cannot serve; leave out play.inference=learner"
                    .into(),
            );
        }
        if self.play.top_k == 1 {
            return Err(
                "play.top_k is 1, so every group would be flat; use 2 or more, or 0 for all".into(),
            );
        }
        Ok(())
    }
}
