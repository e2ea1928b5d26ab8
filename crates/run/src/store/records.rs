//! The JSON that a run stores. docs/formats.md describes each file.

use std::collections::BTreeMap;

use outply_rating::MatchSummary;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The part of training that made a checkpoint or a row of metrics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Fitting the engine's scores of all legal moves.
    #[default]
    WarmStart,
    /// The frozen result of the warm start, or the checkpoint given as `--init`.
    Reference,
    /// Sampled GRPO.
    Grpo,
    /// Predicting the moves of real games.
    Imitation,
    /// Direct preference optimisation.
    Dpo,
    /// Fitting a reward model to preference pairs.
    RewardModel,
    /// The warm start, on stored scores alone.
    StoredScores,
}

impl Phase {
    /// Whether its data comes from actors, and not from files.
    pub fn has_actors(self) -> bool {
        matches!(self, Self::WarmStart | Self::Grpo)
    }
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::WarmStart => "warm start",
            Self::Reference => "reference",
            Self::Grpo => "GRPO",
            Self::Imitation => "imitation",
            Self::Dpo => "DPO",
            Self::RewardModel => "reward model",
            Self::StoredScores => "stored scores",
        })
    }
}

/// A file's size and hash.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// In hexadecimal.
    pub sha256: String,
    /// Its length.
    pub bytes: u64,
}

impl Fingerprint {
    /// The fingerprint of a file's contents.
    pub fn of(file: &[u8]) -> Self {
        Self { sha256: crate::store::sha256(file), bytes: file.len() as u64 }
    }
}

/// How far a run has come. A resumed run goes on from here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// Seconds of the run's budget that have passed.
    pub seconds: f64,
    /// `seconds` when the present phase got its first data.
    pub phase_began: Option<f64>,
    /// The step of the reference, once there is one.
    pub reference: Option<u64>,
    /// Positions that the warm start has trained on.
    pub warm_start_positions: u64,
    /// Moves or pairs from files that have been trained on.
    pub examples: u64,
    /// Groups trained on, plus flat ones.
    pub groups: u64,
    /// Groups whose rewards were all equal.
    pub flat_groups: u64,
    /// Groups dropped for being older than `grpo.max_lag`.
    pub stale_groups: u64,
    /// Groups that failed the learner's checks, for example by holding an illegal move.
    pub rejected_groups: u64,
    /// Steps left out because their loss or gradient was not finite.
    pub skipped_steps: u64,
    /// How many of `checkpoint.milestones` lie behind. The first checkpoint with each count is that milestone.
    pub milestones: u32,
}

/// `manifest.json`: what a checkpoint is and where it came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// [`crate::store::FORMAT`].
    pub format: u32,
    /// Optimiser steps taken in this run.
    pub step: u64,
    /// What made it.
    pub phase: Phase,
    /// `model.safetensors`.
    pub model: Fingerprint,
    /// `optimizer.safetensors`.
    pub optimizer: Fingerprint,
    /// The SHA-256 of the model that this one was trained from.
    pub parent: Option<String>,
    /// How many numbers the network learns.
    pub parameters: u64,
    /// The engine that scored the training data.
    pub engine: Option<String>,
    /// The release that wrote it.
    pub outply: String,
    /// The run's counters.
    pub progress: Progress,
    /// The run's configuration.
    pub settings: Value,
}

impl Manifest {
    /// Whether it was trained from the run's reference, and so can challenge it.
    pub fn follows_reference(&self) -> bool {
        self.phase != Phase::Reference && self.progress.reference.is_some()
    }
}

/// What an evaluation asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// How does it do against the reference?
    Reference,
    /// Is it better than `best`?
    Promotion,
    /// What has `best` gained, on openings that took no part in choosing it?
    Final,
    /// What is its rating?
    Ladder,
    /// How many puzzles does it solve?
    Puzzles,
}

/// The answer of an evaluation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// A match.
    Match(Box<MatchSummary>),
    /// What `eval ladder` or `eval puzzles` prints as JSON.
    Report(Value),
}

/// A line of `evaluations.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    /// [`crate::store::FORMAT`].
    pub format: u32,
    /// What was asked.
    pub purpose: Purpose,
    /// The checkpoint evaluated.
    pub step: u64,
    /// Its model's hash. A step that is trained again after damage is another model.
    pub sha256: String,
    /// The opponent's step, for a match.
    pub opponent: Option<u64>,
    /// Whether this made the checkpoint `best`.
    pub promoted: bool,
    /// The answer.
    #[serde(flatten)]
    pub finding: Finding,
}

impl Evaluation {
    /// Whether this is about the checkpoint.
    pub fn concerns(&self, manifest: &Manifest) -> bool {
        self.step == manifest.step && self.sha256 == manifest.model.sha256
    }

    /// The match, if it was one.
    pub fn summary(&self) -> Option<&MatchSummary> {
        match &self.finding {
            Finding::Match(summary) => Some(summary),
            Finding::Report(_) => None,
        }
    }
}

/// A line of `metrics.jsonl`: means over the steps since the line before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// [`crate::store::FORMAT`].
    pub format: u32,
    /// The last of those steps.
    pub step: u64,
    /// Seconds of the run's budget that had passed.
    pub seconds: f64,
    /// What those steps were.
    pub phase: Phase,
    /// Finite values, by name.
    #[serde(flatten)]
    pub values: BTreeMap<String, f64>,
}

/// `endpoints.json`: where the live learner listens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoints {
    /// [`crate::store::FORMAT`].
    pub format: u32,
    /// For actors, evaluators and `checkpoints`.
    pub grpc: String,
    /// For browsers and Prometheus.
    pub http: String,
    /// The learner's process, which tells this file from one that a killed learner left.
    pub pid: u32,
    /// The absolute path of its `--token-file`, which a worker needs too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token_file: Option<String>,
}

impl Endpoints {
    /// Those of this process, with no dashboard and no token.
    pub fn new(grpc: String) -> Self {
        let (format, pid) = (super::FORMAT, std::process::id());
        Self { format, grpc, http: String::new(), pid, token_file: None }
    }
}

/// `run.json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Identity {
    pub format: u32,
    pub id: String,
}

/// A line of `saved.jsonl`: a checkpoint that the run has written, whether or not it still has it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    pub format: u32,
    pub step: u64,
    pub sha256: String,
}
