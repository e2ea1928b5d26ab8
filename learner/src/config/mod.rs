//! The settings of a run. docs/configuration.md says what each one does.

mod check;
mod design;
mod method;

use std::path::PathBuf;

use outply_model::{Design, DeviceChoice, Precision, Size};
use outply_proto::Settings;
use outply_rating::{Sprt, SprtModel};
use outply_reward::{Reward, RewardWeights, Scale, Variant};
use serde::{Deserialize, Serialize};

pub use self::method::Method;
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
    ///
    /// Its defaults are those of a transformer. [`Config::complete`] gives the sparse design's.
    Config {
        format: u32 = outply_store::FORMAT,
        method: Method = Method::Grpo,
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
        data: Data = Data::default(),
        imitation: Imitation = Imitation::default(),
        dpo: Dpo = Dpo::default(),
        reward_model: RewardModel = RewardModel::default(),
        optimizer: Optimizer = Optimizer::default(),
        checkpoint: Checkpoint = Checkpoint::default(),
        evaluation: Evaluation = Evaluation::default(),
    }
}

table! {
    Model {
        size: Size = Size::Tiny,
        design: Option<Design> = None,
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
        game_temperature: Option<f64> = None,
        endings: f64 = 0.0,
        resign_cp: u32 = 0,
    }
}

table! {
    Scoring {
        depth: u32 = 1,
        late_depth: u32 = 3,
        late_fraction: f64 = 0.0,
        engine: Option<String> = None,
        reward_model: Option<String> = None,
    }
}

table! {
    WarmStart {
        fraction: f64 = 0.42,
        depth: u32 = 1,
        positions_per_step: usize = 128,
        learning_rate: f64 = 3e-3,
        reuse: f64 = 3.0,
        memory: usize = 100_000,
    }
}

table! {
    Grpo {
        group_size: usize = 8,
        groups_per_step: usize = 64,
        learning_rate: f64 = 7e-4,
        beta: f64 = 0.02,
        clip: f64 = 0.2,
        scale: Scale = Scale::None,
        kl: Kl = Kl::K3,
        reward: Variant = Variant::Sound,
        keep_flat: bool = false,
        distinct: bool = false,
        shaping: bool = false,
        ranking: f64 = 0.0,
        ranking_cp: f64 = 80.0,
        reuse: f64 = 1.0,
        memory: usize = 400_000,
        max_lag: u64 = 8,
        publish_every_steps: u64 = 1,
    }
}

table! {
    Data {
        games: Vec<PathBuf> = Vec::new(),
        min_rating: Option<u32> = None,
        max_rating: Option<u32> = None,
        pairs: Option<PathBuf> = None,
    }
}

table! {
    Imitation {
        positions_per_step: usize = 128,
        learning_rate: f64 = 3e-3,
    }
}

table! {
    Dpo {
        beta: f64 = 0.1,
        nll_weight: f64 = 0.1,
        pairs_per_step: usize = 64,
        learning_rate: f64 = 5e-4,
        passes: f64 = 2.0,
    }
}

table! {
    RewardModel {
        pairs_per_step: usize = 32,
        learning_rate: f64 = 2e-3,
        passes: f64 = 3.0,
    }
}

table! {
    Optimizer {
        muon: f64 = 2.0,
        beta1: f64 = 0.9,
        beta2: f64 = 0.999,
        epsilon: f64 = 1e-8,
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

impl Config {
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

    /// The depth of a group's search, from the position before the move, when `done` of GRPO has passed.
    pub(crate) fn group_depth(&self, done: f64) -> u32 {
        let Scoring { depth, late_depth, late_fraction, .. } = self.scoring;
        1 + if late_fraction > 0.0 && done >= 1.0 - late_fraction { late_depth } else { depth }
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
        let groups = (steps * self.grpo.groups_per_step) as f64 / self.grpo.reuse;
        (groups as usize / 2 / self.order_size()).max(1)
    }
}
