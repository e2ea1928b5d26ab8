//! Files that the learner keeps replacing, for the dashboard to show. Training never reads them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::store::Phase;

/// A file of a run that holds only the latest of something.
pub trait Snapshot: Serialize + DeserializeOwned {
    /// Its name in the run directory.
    const FILE: &'static str;
}

/// What the learner is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// Taking steps, or waiting for the data to.
    #[default]
    Training,
    /// Training is over; the last matches are not.
    Evaluating,
    /// The budget is spent.
    Finished,
    /// It was interrupted, or failed. Repeating the command resumes it.
    Stopped,
}

/// The two kinds of worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Plays and scores training games.
    Actor,
    /// Plays matches.
    Evaluator,
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Actor => "actor",
            Self::Evaluator => "evaluator",
        })
    }
}

/// A worker that is connected, or was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    /// Its kind.
    pub role: Role,
    /// What it calls itself.
    pub name: String,
    /// Its open streams; 0 once it has gone.
    pub streams: u32,
    /// Why it went, if the run still had work for it and no other has come in its place.
    pub lost: Option<String>,
    /// Groups and positions from an actor, games from an evaluator.
    pub delivered: u64,
    /// Groups that were refused.
    pub rejected: u64,
    /// How long it has been connected.
    pub seconds: f64,
    /// How much of that an actor spent in the forward pass.
    pub inference_seconds: f64,
    /// How much of it an actor spent waiting for its engines.
    pub engine_seconds: f64,
}

impl Worker {
    /// What `outply train` calls the workers that it starts. It numbers its actors.
    pub const LOCAL: &str = "local";

    /// Whether it shares the learner's cores.
    pub fn is_local(&self) -> bool {
        self.name.split('-').next() == Some(Self::LOCAL)
    }
}

/// `status.json`: the learner as of the last second.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// [`crate::store::FORMAT`].
    pub format: u32,
    /// What it is doing.
    pub activity: Activity,
    /// The warm start or GRPO.
    pub phase: Phase,
    /// Steps taken.
    pub step: u64,
    /// Seconds of the budget that have passed.
    pub seconds: f64,
    /// Seconds since the last step, or since this learner started.
    #[serde(default)]
    pub idle_seconds: f64,
    /// The share of the budget that has passed, from 0 to 1.
    pub done: f64,
    /// An estimate.
    pub seconds_left: Option<f64>,
    /// Checkpoints that have yet to play the reference.
    pub unevaluated: usize,
    /// Actors, then evaluators, by name.
    pub workers: Vec<Worker>,
}

impl Snapshot for Status {
    const FILE: &'static str = "status.json";
}

/// A move of a [`GroupSample`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct MoveSample {
    pub uci: String,
    /// `None` for an illegal move.
    pub san: Option<String>,
    /// How many of the group's samples it is.
    pub count: usize,
    pub probability: f64,
    /// How much those samples count in the group's mean. Earlier releases left out this and `shaped_cp`.
    pub weight: Option<f64>,
    pub cp: Option<i32>,
    /// The score that its quality comes from.
    pub shaped_cp: Option<i32>,
    pub reward: f64,
    pub quality: f64,
    pub mate: f64,
    pub repetition: f64,
    pub advantage: f64,
}

/// A group that was trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupSample {
    /// Its position.
    pub fen: String,
    /// Its distinct moves, best first.
    pub moves: Vec<MoveSample>,
}

/// `groups.json`: some groups of a recent step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupSamples {
    /// [`crate::store::FORMAT`].
    pub format: u32,
    /// That step.
    pub step: u64,
    /// The groups.
    pub groups: Vec<GroupSample>,
}

impl Snapshot for GroupSamples {
    const FILE: &'static str = "groups.json";
}

/// A game of a match against the reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GameSample {
    /// Whether the checkpoint had White.
    pub as_white: bool,
    /// `1-0`, `0-1` or `1/2-1/2`.
    pub result: String,
    /// Why it ended.
    pub reason: String,
    /// How many of the moves were the opening's.
    pub opening_plies: usize,
    /// The moves in standard notation.
    pub san: Vec<String>,
    /// The same moves in UCI notation.
    pub uci: Vec<String>,
    /// The position before each move, and after the last.
    pub fens: Vec<String>,
}

/// `games.json`: the first games of the latest match against the reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GameSamples {
    /// [`crate::store::FORMAT`].
    pub format: u32,
    /// The checkpoint that played.
    pub step: u64,
    /// The games.
    pub games: Vec<GameSample>,
}

impl Snapshot for GameSamples {
    const FILE: &'static str = "games.json";
}
