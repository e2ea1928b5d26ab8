//! The names in a run directory. docs/formats.md describes each.

pub const CONFIG: &str = "config.toml";
pub const IDENTITY: &str = "run.json";
pub const LOCK: &str = "learner.lock";
pub const ENDPOINTS: &str = "endpoints.json";
pub const METRICS: &str = "metrics.jsonl";
pub const EVALUATIONS: &str = "evaluations.jsonl";
pub const SAVED: &str = "saved.jsonl";

// Folders.
pub const CHECKPOINTS: &str = "checkpoints";
pub const DAMAGED: &str = "damaged";
pub const GAMES: &str = "games";
pub const TENSORBOARD: &str = "tensorboard";

// The files in `checkpoints/STEP/`.
pub const MANIFEST: &str = "manifest.json";
pub const MODEL: &str = "model.safetensors";
pub const OPTIMIZER: &str = "optimizer.safetensors";
pub const WEAKNESSES: &str = "weaknesses.json";
