//! The settings of a run. docs/configuration.md says what each one does.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use outply_model::{Architecture, DeviceChoice, Precision, Size};
use outply_proto::{MAX_GROUP, Settings};
use outply_rating::{Sprt, SprtModel};
use outply_reward::{Reward, RewardWeights, Scale};
use serde::{Deserialize, Serialize};

use crate::LearnerError;
use crate::objective::grpo::Kl;

/// Orders that one actor may have open: one in the forward pass, one with the engines, one on its way.
pub(crate) const ORDERS_PER_ACTOR: usize = 3;

/// Declares a TOML table with a default for each key, which refuses any other key.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($key:ident: $kind:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[allow(missing_docs)]
        #[non_exhaustive]
        pub struct $name {
            $(pub $key: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

table! {
    /// Everything that decides what a run learns. It is the run's `config.toml`.
    Config {
        format: u32 = outply_store::FORMAT,
        seed: u64 = 0,
        minutes: Option<f64> = None,
        steps: Option<u64> = None,
        device: DeviceChoice = DeviceChoice::Auto,
        init: Option<String> = None,
        model: Model = Model::default(),
        play: Play = Play::default(),
        scoring: Scoring = Scoring::default(),
        reward: RewardWeights = RewardWeights::default(),
        warm_start: WarmStart = WarmStart::default(),
        grpo: Grpo = Grpo::default(),
        optimizer: Optimizer = Optimizer::default(),
        checkpoint: Checkpoint = Checkpoint::default(),
        evaluation: Evaluation = Evaluation::default(),
    }
}

table! {
    Model {
        size: Size = Size::Tiny,
        layers: Option<u32> = None,
        width: Option<u32> = None,
        heads: Option<u32> = None,
        mlp_ratio: Option<u32> = None,
        precision: Precision = Precision::Auto,
    }
}

table! {
    Play {
        positions: Option<PathBuf> = None,
        games: usize = 512,
        max_plies: usize = 200,
        order_size: usize = 32,
        temperature: f64 = 1.0,
        top_k: usize = 0,
        legal_mask: bool = true,
    }
}

table! {
    Scoring {
        depth: u32 = 1,
        engine: Option<String> = None,
    }
}

table! {
    WarmStart {
        fraction: f64 = 0.42,
        depth: u32 = 1,
        positions_per_step: usize = 64,
        learning_rate: f64 = 3e-3,
    }
}

table! {
    Grpo {
        group_size: usize = 8,
        groups_per_step: usize = 64,
        learning_rate: f64 = 5e-4,
        beta: f64 = 0.02,
        clip: f64 = 0.2,
        scale: Scale = Scale::None,
        kl: Kl = Kl::K3,
        keep_flat: bool = false,
        max_lag: u64 = 8,
        publish_every_steps: u64 = 1,
    }
}

table! {
    Optimizer {
        beta1: f64 = 0.9,
        beta2: f64 = 0.999,
        weight_decay: f64 = 0.01,
        max_gradient_norm: f64 = 1.0,
    }
}

table! {
    Checkpoint {
        every_steps: u64 = 1000,
        every_minutes: f64 = 10.0,
        keep: usize = 5,
    }
}

table! {
    Evaluation {
        book: Option<PathBuf> = None,
        games: usize = 200,
        promotion_games: usize = 400,
        promotion_sprt: [f64; 2] = [0.0, 20.0],
        final_games: usize = 1000,
        ladder_games: u32 = 0,
        puzzles: Option<PathBuf> = None,
        puzzle_count: usize = 2000,
        lease_seconds: f64 = 120.0,
        wait_seconds: f64 = 15.0,
    }
}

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
        self.architecture().check().map_err(|cause| format!("model.{cause}"))?;
        within("play.games", play.games, 4..=4096)?;
        within("play.max_plies", play.max_plies, 1..=10_000)?;
        within("play.order_size", play.order_size, 1..=256)?;
        within("play.temperature", play.temperature, 0.01..=100.0)?;
        within("play.top_k", play.top_k, 0..=MAX_GROUP)?;
        within("scoring.depth", self.scoring.depth, 1..=30)?;
        Reward::new(self.reward)?;
        within("warm_start.fraction", warm_start.fraction, 0.0..=1.0)?;
        within("warm_start.depth", warm_start.depth, 1..=30)?;
        within("warm_start.positions_per_step", warm_start.positions_per_step, 1..=65_536)?;
        within("warm_start.learning_rate", warm_start.learning_rate, 0.0..=1.0)?;
        within("grpo.group_size", grpo.group_size, 2..=MAX_GROUP)?;
        within("grpo.groups_per_step", grpo.groups_per_step, 1..=65_536)?;
        within("grpo.learning_rate", grpo.learning_rate, 0.0..=1.0)?;
        within("grpo.beta", grpo.beta, 0.0..=1000.0)?;
        within("grpo.clip", grpo.clip, 0.001..=1.0)?;
        within("grpo.max_lag", grpo.max_lag, 0..=1024)?;
        within("grpo.publish_every_steps", grpo.publish_every_steps, 1..=grpo.max_lag + 1)?;
        within("optimizer.beta1", optimizer.beta1, 0.0..=0.9999)?;
        within("optimizer.beta2", optimizer.beta2, 0.0..=0.999_999)?;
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

    /// `model.size`, with any dimensions that are set one by one.
    pub fn architecture(&self) -> Architecture {
        let (model, named) = (&self.model, Architecture::from(self.model.size));
        Architecture {
            layers: model.layers.unwrap_or(named.layers),
            width: model.width.unwrap_or(named.width),
            heads: model.heads.unwrap_or(named.heads),
            mlp_ratio: model.mlp_ratio.unwrap_or(named.mlp_ratio),
        }
    }

    /// Sets the dimensions that differ from those of `model.size`.
    pub fn set_architecture(&mut self, wanted: Architecture) {
        let sizes = [Size::Tiny, Size::Small, Size::Medium, Size::Large];
        let model = &mut self.model;
        model.size = sizes.into_iter().find(|&size| wanted == size.into()).unwrap_or(model.size);
        let named = Architecture::from(model.size);
        let own = |value: u32, named: u32| (value != named).then_some(value);
        model.layers = own(wanted.layers, named.layers);
        model.width = own(wanted.width, named.width);
        model.heads = own(wanted.heads, named.heads);
        model.mlp_ratio = own(wanted.mlp_ratio, named.mlp_ratio);
    }

    /// What actors are told.
    pub fn actor_settings(&self) -> Result<Settings, LearnerError> {
        Ok(Settings {
            group_size: self.grpo.group_size,
            temperature: self.play.temperature,
            top_k: (self.play.top_k > 0).then_some(self.play.top_k),
            legal_mask: self.play.legal_mask,
            max_plies: self.play.max_plies,
            // `scoring.depth` counts from the position after the move.
            group_depth: self.scoring.depth + 1,
            survey_depth: self.warm_start.depth,
            reward: Reward::new(self.reward).map_err(LearnerError::Config)?,
            fp32: self.model.precision == Precision::Fp32,
        })
    }

    pub(crate) fn promotion_test(&self) -> Result<Sprt, String> {
        let [worse, better] = self.evaluation.promotion_sprt;
        Sprt::new(worse, better, SprtModel::Logistic)
            .map_err(|cause| format!("evaluation.promotion_sprt: {cause}"))
    }

    pub(crate) fn order_size(&self) -> usize {
        self.play.order_size.min(self.grpo.groups_per_step)
    }

    /// How many orders may be open or queued at once, among all actors. They fill half the steps that a
    /// group may wait, which leaves the other half for actors that answer late.
    pub(crate) fn window(&self) -> usize {
        let steps = (self.grpo.max_lag + 1 - self.grpo.publish_every_steps) as usize;
        (steps * self.grpo.groups_per_step / 2 / self.order_size()).max(1)
    }
}
