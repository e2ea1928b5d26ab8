//! Every setting, with its default and its range.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use outply_model::{Design, DeviceChoice, Precision, Size};
use outply_proto::MAX_GROUP;
use outply_rating::{Sprt, SprtModel};
use outply_reward::{Reward, RewardWeights, Scale, Variant};
use serde::{Deserialize, Serialize};

use crate::reward_table::{RewardProgram, RewardTable};
use crate::{Change, Inference, Method, RunError};

/// The fewest rollout requests that keep an actor busy: one in the forward pass, one with the engines, and
/// one on the network.
pub const REQUESTS_PER_ACTOR: usize = 3;
/// TOML's integers are signed.
const MAX_INTEGER: u64 = i64::MAX as u64;

/// A SHA-256 for each setting that names a file, a model or a program, by its key.
pub type Inputs = BTreeMap<String, String>;

/// Checks a value, unless it is unset.
pub(crate) fn within<T: PartialOrd + Display>(
    key: &str,
    value: impl Into<Option<T>>,
    range: RangeInclusive<T>,
) -> Result<(), String> {
    match value.into() {
        Some(value) if !range.contains(&value) => {
            Err(format!("{key} is {value}; it must be from {} to {}", range.start(), range.end()))
        }
        _ => Ok(()),
    }
}

/// Declares a TOML table that refuses unknown keys. Each line is `key: type = default => range`, and the
/// range may be left out.
macro_rules! table {
    (
        $(#[$doc:meta])* $name:ident {
            $($key:ident: $kind:ty = $default:expr $(=> $range:expr)?,)*
        }
    ) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $(#[$doc])*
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

        impl $name {
            /// The error names the key, after `prefix`.
            pub(crate) fn check_ranges(&self, prefix: &str) -> Result<(), String> {
                let results: &[Result<(), String>] =
                    &[$($(within(stringify!($key), self.$key, $range),)?)*];
                results.iter().cloned().collect::<Result<(), _>>().map_err(|why| format!("{prefix}{why}"))
            }
        }
    };
}

/// How the distance from the reference is estimated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kl {
    /// `exp(d) − d − 1` at the sampled moves. Its gradient is that of KL(reference ‖ policy).
    K3,
    /// `ρ · k3` with ρ differentiated, which gives the gradient of KL(policy ‖ reference).
    K3Corrected,
    /// KL(policy ‖ reference), summed over all the moves that the policy is normalised over.
    Exact,
}

/// Declares [`Config`], and the form that it has in files. They differ only in that `[reward]` is two fields,
/// because [`RewardWeights`] is plain numbers, and knows of no program.
macro_rules! config {
    ($($(#[$attribute:meta])* $key:ident: $kind:ty = $default:expr $(=> $range:expr)?,)*) => {
        table! {
            /// Everything that decides what a run learns. It is the run's `config.toml`.
            ///
            /// [`Config::complete`] lays a design's recipe over its defaults.
            #[serde(from = "ConfigFile", into = "ConfigFile")]
            Config {
                $($key: $kind = $default $(=> $range)?,)*
                reward: RewardWeights = RewardWeights::default(),
                reward_program: RewardProgram = RewardProgram::default(),
            }
        }

        #[derive(Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct ConfigFile {
            $($(#[$attribute])* $key: $kind,)*
            reward: RewardTable,
        }

        impl From<ConfigFile> for Config {
            fn from(file: ConfigFile) -> Self {
                Self { $($key: file.$key,)* reward: file.reward.weights, reward_program: file.reward.program }
            }
        }

        impl From<Config> for ConfigFile {
            fn from(config: Config) -> Self {
                let reward = RewardTable { weights: config.reward, program: config.reward_program };
                Self { $($key: config.$key,)* reward }
            }
        }
    };
}

impl Default for ConfigFile {
    fn default() -> Self {
        Config::default().into()
    }
}

config! {
    format: u32 = outply_store::FORMAT,
    method: Method = Method::Grpo,
    seed: u64 = 0 => 0..=MAX_INTEGER,
    minutes: Option<f64> = None => 0.001..=1e7,
    steps: Option<u64> = None => 1..=MAX_INTEGER,
    deterministic: bool = false,
    device: DeviceChoice = DeviceChoice::Auto,
    init: Option<String> = None,
    model: Model = Model::default(),
    play: Play = Play::default(),
    scoring: Scoring = Scoring::default(),
    warm_start: WarmStart = WarmStart::default(),
    grpo: Grpo = Grpo::default(),
    data: Data = Data::default(),
    imitation: Imitation = Imitation::default(),
    dpo: Dpo = Dpo::default(),
    reward_model: RewardModel = RewardModel::default(),
    optimizer: Optimizer = Optimizer::default(),
    checkpoint: Checkpoint = Checkpoint::default(),
    record: Record = Record::default(),
    evaluation: Evaluation = Evaluation::default(),
    /// The run's own log, which [`Config::log_changes`] keeps. It is no setting.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Change> = Vec::new(),
    /// What [`Config::hash_inputs`] found. It is no setting either.
    #[serde(skip_serializing_if = "Inputs::is_empty")]
    inputs: Inputs = Inputs::new(),
}

table! {
    Record {
        scores: bool = false,
        max_megabytes: f64 = 4000.0 => 0.001..=1e9,
    }
}

table! {
    Model {
        size: Size = Size::Tiny,
        design: Option<Design> = None,
        version: Option<u32> = None,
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
        inference: Inference = Inference::Auto,
        games: usize = 512 => 4..=4096,
        max_plies: usize = 200 => 1..=10_000,
        order_size: usize = 32 => 1..=256,
        temperature: f64 = 1.0 => 0.01..=100.0,
        top_k: usize = 0 => 0..=MAX_GROUP,
        legal_mask: bool = true,
        game_temperature: Option<f64> = None => 0.0..=100.0,
        endings: f64 = 0.0 => 0.0..=1.0,
        resign_cp: u32 = 0 => 0..=10_000,
    }
}

table! {
    Scoring {
        depth: u32 = 1 => 0..=30,
        late_depth: u32 = 3 => 0..=30,
        late_fraction: f64 = 0.0 => 0.0..=1.0,
        engine: Option<String> = None,
        reward_model: Option<String> = None,
    }
}

table! {
    WarmStart {
        fraction: f64 = 0.42 => 0.0..=1.0,
        depth: u32 = 1 => 1..=30,
        positions_per_step: usize = 128 => 1..=65_536,
        learning_rate: f64 = 3e-3 => 0.0..=1.0,
        reuse: f64 = 3.0 => 1.0..=100.0,
        memory: usize = 100_000 => 1..=100_000_000,
    }
}

table! {
    Grpo {
        objective: String = "grpo".into(),
        group_size: usize = 8 => 2..=MAX_GROUP,
        groups_per_step: usize = 64 => 1..=65_536,
        learning_rate: f64 = 7e-4 => 0.0..=1.0,
        beta: f64 = 0.02 => 0.0..=1000.0,
        clip: f64 = 0.2 => 0.001..=1.0,
        scale: Scale = Scale::None,
        kl: Kl = Kl::K3,
        reward: Variant = Variant::Sound,
        keep_flat: bool = false,
        distinct: bool = false,
        shaping: bool = false,
        ranking: f64 = 0.0 => 0.0..=1000.0,
        ranking_cp: f64 = 80.0 => 1.0..=20_000.0,
        value: f64 = 0.0 => 0.0..=1000.0,
        reuse: f64 = 1.0 => 1.0..=100.0,
        memory: usize = 400_000 => 1..=100_000_000,
        max_lag: u64 = 8 => 0..=1024,
        publish_every_steps: u64 = 1,
        publish_megabits: f64 = 1000.0 => 0.001..=1e7,
    }
}

table! {
    Data {
        games: Vec<PathBuf> = Vec::new(),
        min_rating: Option<u32> = None,
        max_rating: Option<u32> = None,
        pairs: Option<PathBuf> = None,
        scores: Vec<PathBuf> = Vec::new(),
        scores_share: f64 = 1.0 => 0.01..=1.0,
    }
}

table! {
    Imitation {
        positions_per_step: usize = 128 => 1..=65_536,
        learning_rate: f64 = 3e-3 => 0.0..=1.0,
    }
}

table! {
    Dpo {
        beta: f64 = 0.1 => 0.000_001..=1000.0,
        nll_weight: f64 = 0.1 => 0.0..=1000.0,
        pairs_per_step: usize = 64 => 1..=65_536,
        learning_rate: f64 = 5e-4 => 0.0..=1.0,
        passes: f64 = 2.0 => 0.001..=1e6,
    }
}

table! {
    RewardModel {
        pairs_per_step: usize = 32 => 1..=65_536,
        learning_rate: f64 = 2e-3 => 0.0..=1.0,
        passes: f64 = 3.0 => 0.001..=1e6,
    }
}

table! {
    Optimizer {
        muon: f64 = 2.0 => 0.0..=100.0,
        beta1: f64 = 0.9 => 0.0..=0.9999,
        beta2: f64 = 0.999 => 0.0..=0.999_999,
        epsilon: f64 = 1e-8 => 1e-12..=1.0,
        weight_decay: f64 = 0.01 => 0.0..=1.0,
        max_gradient_norm: f64 = 1.0 => 0.000_001..=1e9,
    }
}

table! {
    Checkpoint {
        every_steps: u64 = 1000 => 1..=MAX_INTEGER,
        every_minutes: f64 = 10.0 => 0.001..=1e7,
        keep: usize = 5 => 2..=1_000_000,
    }
}

table! {
    Evaluation {
        book: Option<PathBuf> = None,
        games: usize = 200 => 2..=200_000,
        promotion_games: usize = 400 => 2..=200_000,
        promotion_sprt: [f64; 2] = [-10.0, 10.0],
        final_games: usize = 1000 => 2..=200_000,
        ladder_games: u32 = 0 => 0..=100_000,
        puzzles: Option<PathBuf> = None,
        puzzle_count: usize = 2000 => 1..=10_000,
        keep_games: bool = false,
        lease_seconds: f64 = 120.0 => 0.1..=86_400.0,
        wait_seconds: f64 = 15.0 => 0.0..=86_400.0,
    }
}

impl Config {
    /// Whether the warm start trains on stored scores alone.
    pub fn warms_up_without_actors(&self) -> bool {
        !self.data.scores.is_empty() && self.data.scores_share == 1.0
    }

    /// Whether any stage gets data from actors.
    pub fn has_actors(&self) -> bool {
        self.method.has_actors()
            && !(self.method == Method::WarmStart && self.warms_up_without_actors())
    }

    /// The reward function.
    pub fn reward(&self) -> Result<Reward, RunError> {
        Reward::new(self.reward).map_err(RunError::Config)
    }

    /// What actors are told.
    pub fn actor_settings(&self) -> outply_proto::Settings {
        outply_proto::Settings {
            group_size: self.grpo.group_size,
            temperature: self.play.temperature,
            top_k: (self.play.top_k > 0).then_some(self.play.top_k),
            legal_mask: self.play.legal_mask,
            max_plies: self.play.max_plies,
            // `scoring.depth` counts from the position after the move.
            group_depth: self.scoring.depth + 1,
            survey_depth: self.warm_start.depth,
            fp32: self.model.precision == Precision::Fp32,
            deterministic: self.deterministic,
        }
    }

    /// `play.inference`. A deterministic run is never served, since the weights that answer a request,
    /// and the batch that it joins, would depend on when it arrives.
    pub fn inference(&self) -> Inference {
        if self.deterministic { Inference::Local } else { self.play.inference }
    }

    /// Whether even an actor that has libtorch is served, so that none needs weights.
    pub fn serves_every_actor(&self) -> bool {
        self.inference().serves(&[self.layout()], true)
    }

    /// The sequential test that a checkpoint must pass to become `best`.
    pub fn promotion_test(&self) -> Result<Sprt, String> {
        let [worse, better] = self.evaluation.promotion_sprt;
        Sprt::new(worse, better, SprtModel::Logistic)
            .map_err(|cause| format!("evaluation.promotion_sprt: {cause}"))
    }

    /// The most groups or scored positions in one rollout request.
    pub fn request_size(&self) -> usize {
        self.play.order_size.min(self.grpo.groups_per_step)
    }

    /// For how many train steps an actor may go on with the same weights. It is a third of the lag that a
    /// group may have, unless weights are published less often.
    pub fn weights_lifetime(&self) -> u64 {
        self.grpo.publish_every_steps.max((self.grpo.max_lag + 1) / 3)
    }

    /// The limit of the window: the most groups that may be requested or queued at once, among all actors. They fill half
    /// the steps that are left before a group is stale, and the other half is for those that come late.
    pub fn window(&self) -> usize {
        let steps = (self.grpo.max_lag + 1).saturating_sub(self.weights_lifetime());
        let groups = steps as f64 * self.grpo.groups_per_step as f64 / self.grpo.reuse;
        (groups as usize / 2).max(self.request_size())
    }
}
