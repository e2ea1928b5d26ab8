//! Every setting, with its meaning and its range. The tables of docs/configuration.md are made from this file.
//!
//! A value here is the setting's plainest, and `recipes` lays tuned values over it. A stored run that lacks a key
//! gets the same, so a new key that a recipe sets also needs its earlier behaviour in `stored::completed`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use outply_model::{Design, DeviceChoice, Precision, Size};
use outply_proto::MAX_GROUP;
use outply_reward::{RewardWeights, Scale, Variant};
use serde::{Deserialize, Serialize};

use crate::config::typed::{as_typed, even_if_unset};
use crate::config::{Change, Inference, Method};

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

/// Declares TOML tables that refuse unknown keys. A setting is `key: type = value => range`, and the range may
/// be left out.
macro_rules! tables {
    ($(
        #[doc = $title:literal]
        $name:ident $prefix:literal {$(
            $(#[doc = $meaning:literal])* $(#[serde($option:meta)])?
            $key:ident: $kind:ty = $default:expr $(=> $range:expr)?,
        )*}
    )*) => {
        $(
            #[doc = $title]
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
            #[serde(default, deny_unknown_fields)]
            #[allow(missing_docs)]
            pub struct $name {
                $(
                    $(#[doc = $meaning])* $(#[serde($option)])?
                    #[serde(deserialize_with = "as_typed")]
                    pub $key: $kind,
                )*
            }

            impl Default for $name {
                fn default() -> Self {
                    Self { $($key: $default,)* }
                }
            }

            impl $name {
                pub(crate) fn check_ranges(&self) -> Result<(), String> {
                    $($(within(concat!($prefix, stringify!($key)), self.$key, $range)?;)?)*
                    Ok(())
                }
            }
        )*

        /// Each table's title, and its keys with their meanings.
        #[cfg(test)]
        pub(crate) const TABLES: &[(&str, &[(&str, &str)])] =
            &[$(($title, &[$((concat!($prefix, stringify!($key)), concat!($($meaning),*))),*])),*];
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

/// Where rewards come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// A score of each move, by Stockfish or a reward model.
    Engine,
    /// The result of a game that is played out after the move.
    Outcome,
}

tables! {
    /// The run
    Config "" {
        format: u32 = crate::store::FORMAT,
        /// `grpo`, `warm-start`, `imitation`, `dpo` or `reward-model`. Each training command sets it.
        method: Method = Method::Grpo,
        /// Seeds the weights, games and openings. Runs still differ by timing, unless they are deterministic.
        seed: u64 = 0 => 0..=MAX_INTEGER,
        /// The run's time, from its first data. A pause in the data counts for at most a second, or four times
        /// the usual pause. The last 10 s (25 s for a network on libtorch, and at most a tenth of the run) are left
        /// for the final matches, which are always played to their end.
        minutes: Option<f64> = None => 0.001..=1e7,
        /// The run's optimiser steps. With both limits, the first to run out ends the run. A file or a flag
        /// that gives either replaces both.
        steps: Option<u64> = None => 1..=MAX_INTEGER,
        /// With `steps` and no `minutes`, a seed gives the same weights again on the same machine.
        deterministic: bool = false,
        /// `auto`, `cpu`, `cuda` or `cuda:N`. `auto` takes a GPU if one works.
        device: DeviceChoice = DeviceChoice::Auto,
        /// A checkpoint to take as the reference, in place of a warm start. It decides the network, so a
        /// `[model]` setting that contradicts it is refused, unless that comes from a recipe.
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
        reward: Reward = Reward::default(),
        // These two are no settings: the run's log of changes, and the hashes of its inputs.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        changes: Vec<Change> = Vec::new(),
        #[serde(skip_serializing_if = "Inputs::is_empty")]
        inputs: Inputs = Inputs::new(),
    }

    /// The network
    Model "model." {
        /// For `graph` and `attention`: `tiny` (2 layers of width 64), `small` (4 of 128), `medium` (8 of 256)
        /// or `large` (16 of 512).
        size: Size = Size::Tiny,
        /// `sparse`, `deep`, `graph` or `attention`. With `model.class` it is `python`.
        design: Option<Design> = None,
        /// The design's version. The default is its newest.
        version: Option<u32> = None,
        /// Blocks, if not those of the size. `deep` has 4.
        layers: Option<u32> = None,
        /// The length of each move's vector, or in a transformer each square's. For `sparse` it is 64, or a
        /// multiple.
        width: Option<u32> = None,
        /// Attention heads, which must divide the width.
        heads: Option<u32> = None,
        /// The hidden layer's width, as a multiple.
        mlp_ratio: Option<u32> = None,
        /// `bf16`, `fp32`, or `auto` for bf16 on a GPU from Ampere on and on a CPU with AVX-512 BF16. Stored
        /// weights, the loss and all of `sparse` are fp32. Weights travel to actors in fp16, unless this is `fp32`.
        precision: Precision = Precision::Auto,
        /// [Your own PyTorch network](networks.md), as `FILE.py:CLASS`. The flag `--model` sets it.
        class: Option<String> = None,
        /// A table: `model.arguments.NAME` goes to that class's constructor. Those that are left out are as
        /// in the checkpoint that the run begins or resumes from.
        #[serde(skip_serializing_if = "toml::Table::is_empty")]
        arguments: toml::Table = toml::Table::new(),
        /// The class has hung if one pass or step takes this long. Its first may have to compile.
        timeout_seconds: u64 = outply_model::python::TIMEOUT_SECONDS => 1..=86_400,
    }

    /// Training games
    Play "play." {
        /// A PGN or EPD file that they start from, in place of generated openings.
        positions: Option<PathBuf> = None,
        /// Where the workers' forward passes run: `auto`, `local` or `learner`.
        inference: Inference = Inference::Auto,
        /// Games that each actor begins with. One that has more groups open is given more.
        games: usize = 512 => 4..=4096,
        /// Whom the policy meets when a move is played out: `random`, `stockfish:depth=N` or a checkpoint. If
        /// unset, it plays both sides.
        opponent: Option<String> = None,
        /// A game is replaced after this many plies.
        max_plies: usize = 200 => 1..=10_000,
        /// A move that is played out earns a draw if its game goes on for this many more.
        playout_plies: u32 = 8 => 0..=10_000,
        /// The most groups in a rollout request. A request also never exceeds a batch, or a quarter of
        /// `play.games`.
        order_size: usize = 32 => 1..=256,
        /// Divides the logits before sampling.
        temperature: f64 = 1.0 => 0.01..=100.0,
        /// Sample among this many likeliest moves. 0 means all.
        top_k: usize = 0 => 0..=MAX_GROUP,
        /// Sample only legal moves. Without it, every method gives a logit to all 4,184 moves, and an illegal one
        /// earns less than any legal one. Of the designs only `attention` can afford that, so one must be named.
        legal_mask: bool = true,
        /// The temperature of the move that a game goes on with. If unset, that is the first of its group.
        #[serde(serialize_with = "even_if_unset")]
        game_temperature: Option<f64> = None => 0.0..=100.0,
        /// The share of games that start from a random won ending. If unset, it is a tenth of generated games,
        /// and none beside `play.positions`.
        #[serde(serialize_with = "even_if_unset")]
        endings: Option<f64> = None => 0.0..=1.0,
        /// With a score this far from level and over 12 pieces left, each ply has one chance in ten of ending
        /// the game. 0 plays every game out.
        resign_cp: u32 = 0 => 0..=10_000,
    }

    /// Scores
    Scoring "scoring." {
        /// Stockfish's depth after each sampled move. At 0 it looks only at the captures that follow.
        depth: u32 = 1 => 0..=30,
        /// The least depth in the last part of GRPO.
        late_depth: u32 = 3 => 0..=30,
        /// That part's share of GRPO's budget.
        late_fraction: f64 = 0.0 => 0.0..=1.0,
        /// The `id name` that every actor's Stockfish must have. If unset, it is the first actor's.
        engine: Option<String> = None,
        /// A checkpoint of `outply reward-model` that scores GRPO's moves in Stockfish's place.
        reward_model: Option<String> = None,
    }

    /// The reward
    Reward "reward." {
        /// `engine` rewards a move by its score, and `outcome` by the result of a game that is played out after it.
        source: Source = Source::Engine,
        /// Weight of a move's score against the best of its group.
        quality: f64 = RewardWeights::default().quality,
        /// Bonus for giving checkmate.
        mate: f64 = RewardWeights::default().mate,
        /// Penalty for a position that the game has already seen.
        repetition: f64 = RewardWeights::default().repetition,
        /// The loss in centipawns at which quality reaches 0.
        scale_cp: f64 = RewardWeights::default().scale_cp,
        /// A program that gives the rewards instead.
        command: Option<String> = None,
        /// How long it may take over one answer.
        timeout_seconds: f64 = 60.0 => 0.1..=86_400.0,
    }

    /// The warm start
    WarmStart "warm_start." {
        /// Its share of the budget. At 0 the reference is random weights, from which GRPO collapses.
        fraction: f64 = 0.42 => 0.0..=1.0,
        /// Stockfish's depth, counted from the position before the move.
        depth: u32 = 1 => 1..=30,
        /// Batch size.
        positions_per_step: usize = 128 => 1..=65_536,
        /// Peak rate.
        learning_rate: f64 = 3e-3 => 0.0..=1.0,
        /// The most times that a position is trained on, on average. One is reused only while no new one waits.
        reuse: f64 = 3.0 => 1.0..=100.0,
        /// Positions in the replay buffer, of about 600 bytes each. A resumed run begins with none.
        memory: usize = 100_000 => 1..=100_000_000,
    }

    /// GRPO
    Grpo "grpo." {
        /// The on-policy loss: `grpo` or `rloo`.
        objective: String = "grpo".into(),
        /// Moves sampled in each position, from 2 to 256.
        group_size: usize = 8 => 2..=MAX_GROUP,
        /// Batch size, not counting flat groups that are dropped.
        groups_per_step: usize = 64 => 1..=65_536,
        /// Peak rate.
        learning_rate: f64 = 7e-4 => 0.0..=1.0,
        /// Weight of the KL penalty.
        beta: f64 = 0.02 => 0.0..=1000.0,
        /// How far the importance ratio may move from 1 and still earn advantage.
        clip: f64 = 0.2 => 0.001..=1.0,
        /// The same above 1, if that is to differ.
        clip_high: Option<f64> = None => 0.001..=1000.0,
        /// Weight of the entropy bonus. With `grpo.distinct`, that is the entropy among the group's moves.
        entropy: f64 = 0.0 => 0.0..=1000.0,
        /// `std` divides advantages by their group's sample standard deviation.
        scale: Scale = Scale::None,
        /// `k3`, `k3-corrected` (weighted by the ratio) or `exact`.
        kl: Kl = Kl::K3,
        /// Or one of the broken rewards of `outply reward-gallery`.
        reward: Variant = Variant::Sound,
        /// Train on flat groups too, which only adds their KL and entropy terms.
        keep_flat: bool = false,
        /// Draw a group without replacement, and weight its moves.
        distinct: bool = false,
        /// Shape the scores, so that won games get finished.
        shaping: bool = false,
        /// Weight of the ranking term.
        ranking: f64 = 0.0 => 0.0..=1000.0,
        /// The ranking term's target is softmax(score / `ranking_cp`).
        ranking_cp: f64 = 80.0 => 1.0..=20_000.0,
        /// Weight of the value term, for a network that has a value head.
        value: f64 = 0.0 => 0.0..=1000.0,
        /// How often a group is trained on, on average. Each replayed batch is a step.
        reuse: f64 = 1.0 => 1.0..=100.0,
        /// Groups in the replay buffer, of about 500 bytes each. A resumed run begins with none.
        memory: usize = 400_000 => 1..=100_000_000,
        /// Drop a group whose weights are more than this many steps old. 0 is strictly on-policy.
        max_lag: u64 = 8 => 0..=1024,
        /// The fewest steps between new weights for the actors. If unset, it is a quarter of `grpo.max_lag`,
        /// from 1 to 16.
        #[serde(serialize_with = "even_if_unset")]
        publish_every_steps: Option<u64> = None,
        /// The Mbit/s that sending weights to all actors may take. It is ignored when keeping it would make
        /// groups stale.
        publish_megabits: f64 = 1000.0 => 0.001..=1e7,
    }

    /// The optimiser
    Optimizer "optimizer." {
        /// The rate of Muon, as a multiple of AdamW's. Muon trains the hidden matrices of every design but
        /// `sparse`. At 0 AdamW trains everything.
        muon: f64 = 2.0 => 0.0..=100.0,
        /// The momentum of AdamW and of Muon.
        beta1: f64 = 0.9 => 0.0..=0.9999,
        /// AdamW's second-moment decay.
        beta2: f64 = 0.999 => 0.0..=0.999_999,
        /// Added to the root of the second moment. A larger one slows the embeddings of rare features.
        epsilon: f64 = 1e-8 => 1e-12..=1.0,
        /// Decoupled weight decay.
        weight_decay: f64 = 0.01 => 0.0..=1.0,
        /// The gradient is clipped to this norm.
        max_gradient_norm: f64 = 1.0 => 0.000_001..=1e9,
    }

    /// Files to learn from
    Data "data." {
        /// PGN files to imitate.
        games: Vec<PathBuf> = Vec::new(),
        /// Keep only games in which both players have this rating or more.
        min_rating: Option<u32> = None,
        /// The same for this rating or less.
        max_rating: Option<u32> = None,
        /// Preference pairs, for DPO or a reward model.
        pairs: Option<PathBuf> = None,
        /// Stored scores for the warm start.
        scores: Vec<PathBuf> = Vec::new(),
        /// Their share of each of its batches. Actors supply the rest.
        scores_share: f64 = 1.0 => 0.01..=1.0,
    }

    /// Imitation
    Imitation "imitation." {
        /// Batch size.
        positions_per_step: usize = 128 => 1..=65_536,
        /// Peak rate.
        learning_rate: f64 = 3e-3 => 0.0..=1.0,
    }

    /// DPO
    Dpo "dpo." {
        /// Scales the margin. A higher one keeps the policy nearer the reference.
        beta: f64 = 0.1 => 0.000_001..=1000.0,
        /// Weight of the chosen move's negative log-likelihood.
        nll_weight: f64 = 0.1 => 0.0..=1000.0,
        /// Batch size.
        pairs_per_step: usize = 64 => 1..=65_536,
        /// Peak rate.
        learning_rate: f64 = 5e-4 => 0.0..=1.0,
        /// The most passes over the pairs, unless `steps` is set.
        passes: f64 = 2.0 => 0.001..=1e6,
    }

    /// Fitting a reward model
    RewardModel "reward_model." {
        /// Batch size.
        pairs_per_step: usize = 32 => 1..=65_536,
        /// Peak rate.
        learning_rate: f64 = 2e-3 => 0.0..=1.0,
        /// The most passes over the pairs, unless `steps` is set.
        passes: f64 = 3.0 => 0.001..=1e6,
    }

    /// Checkpoints
    Checkpoint "checkpoint." {
        /// Steps between checkpoints, counted from the start of each stage. If they are 1,000 or more, one
        /// more comes a tenth as many after the reference, and after a resume.
        every_steps: u64 = 1000 => 1..=MAX_INTEGER,
        /// One is also saved once this long has passed since the last.
        every_minutes: f64 = 10.0 => 0.001..=1e7,
        /// The newest to keep, besides `best`, the reference and any under evaluation.
        keep: usize = 5 => 2..=1_000_000,
        /// So many more are saved and kept for a learning curve, at fixed shares of the budget. A sweep sets it to
        /// 4, and removes them once it has played them.
        milestones: u32 = 0 => 0..=100,
    }

    /// Recording
    Record "record." {
        /// Keep the scores as Parquet, in `scores/`.
        scores: bool = false,
        /// The size of that folder at which recording ends.
        max_megabytes: f64 = 4000.0 => 0.001..=1e9,
    }

    /// Matches
    Evaluation "evaluation." {
        /// A PGN or EPD file, in place of generated openings. Two sevenths of it are for choosing `best`, and
        /// the rest for the final match.
        book: Option<PathBuf> = None,
        /// Each checkpoint's match against the reference.
        games: usize = 200 => 2..=200_000,
        /// The most games of a challenge to `best`.
        promotion_games: usize = 400 => 2..=200_000,
        /// The challenge's two hypotheses, in Elo.
        promotion_sprt: [f64; 2] = [-10.0, 10.0],
        /// The final match of `best` against the reference. The last checkpoint plays one too.
        final_games: usize = 1000 => 2..=200_000,
        /// Games for each rung of each checkpoint's ladder. 0 plays none.
        ladder_games: u32 = 0 => 0..=100_000,
        /// A Lichess puzzle file for each checkpoint to solve.
        puzzles: Option<PathBuf> = None,
        /// How many of its first puzzles.
        puzzle_count: usize = 2000 => 1..=10_000,
        /// Keep the games of every match as PGN, in `games/`.
        keep_games: bool = false,
        /// A part of a match is offered to another evaluator after this long without progress. A ladder gets
        /// this long for each of `evaluation.ladder_games`.
        lease_seconds: f64 = 120.0 => 0.1..=86_400.0,
        /// How long a learner that has finished training waits for an evaluator. If none comes, the run is
        /// stopped and not finished. At 0 it is finished without its last matches.
        wait_seconds: f64 = 15.0 => 0.0..=86_400.0,
    }
}
