//! How weights get from the training thread to the actors, and how often.
//!
//! The training thread only takes a snapshot. It is serialised and hashed on another thread, once, when the
//! first actor needs it. Snapshots are paced by the time that they take, and sending by bandwidth. Both limits
//! are ignored when keeping them would let an actor's weights grow older than [`Config::weights_lifetime`].

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use outply_model::Weights;
use outply_proto::wire;
use tokio::sync::OnceCell;

use crate::Config;
use crate::shared::sync::locked;

/// Snapshots are this many times their own duration apart, so they take 2% of the training thread.
const SNAPSHOT_SPACING: u32 = 50;

/// The weights of one train step.
pub struct Snapshot {
    /// That step.
    pub version: u64,
    weights: Arc<Mutex<Weights>>,
    file: OnceCell<Vec<wire::Chunk>>,
}

impl Snapshot {
    pub fn new(version: u64, weights: Weights) -> Self {
        Self { version, weights: Arc::new(Mutex::new(weights)), file: OnceCell::new() }
    }

    /// `fp16` is the same for all of a run's actors.
    async fn file(&self, fp16: bool) -> &[wire::Chunk] {
        let (weights, version) = (self.weights.clone(), self.version);
        let encode = if fp16 { Weights::to_fp16_safetensors } else { Weights::to_safetensors };
        let serialise = move || outply_proto::split(encode(&locked(&weights), version));
        let file = async || tokio::task::spawn_blocking(serialise).await;
        match self.file.get_or_try_init(file).await {
            Ok(file) => file,
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // The server is shutting down, and this task with it.
            Err(_) => std::future::pending().await,
        }
    }
}

/// Decides after which train steps a snapshot is taken.
pub struct SnapshotPace {
    every_steps: u64,
    lifetime: u64,
    last_step: u64,
    due: Instant,
}

impl SnapshotPace {
    pub fn new(config: &Config) -> Self {
        let every_steps = config.publish_interval();
        // With so short a lifetime each chance is the last, so the clock has no say.
        let lifetime = if config.deterministic { every_steps } else { config.weights_lifetime() };
        Self { every_steps, lifetime, last_step: 0, due: Instant::now() }
    }

    pub fn is_due(&self, step: u64, now: Instant) -> bool {
        let is_last_chance = step + self.every_steps > self.last_step + self.lifetime;
        step.is_multiple_of(self.every_steps) && (is_last_chance || now >= self.due)
    }

    pub fn note_snapshot(&mut self, step: u64, began: Instant, took: Duration) {
        (self.last_step, self.due) = (step, began + took * SNAPSHOT_SPACING);
    }
}

/// The weights that one actor has, and when it gets new ones.
pub struct ActorWeights {
    fp16: bool,
    /// Whether each request must be played with exactly its own weights.
    is_deterministic: bool,
    lifetime: u64,
    bytes_per_second: f64,
    version: Option<u64>,
    due: Instant,
}

impl ActorWeights {
    pub fn new(config: &Config) -> Self {
        Self {
            fp16: !config.is_fp32(),
            is_deterministic: config.deterministic,
            // In a synchronous run, the weights before the newest are of no use at any age.
            lifetime: if config.is_synchronous() { 0 } else { config.weights_lifetime() },
            bytes_per_second: config.grpo.publish_megabits * 1e6 / 8.0,
            version: None,
            due: Instant::now(),
        }
    }

    /// The version that the actor is to play with, and any file that it must be sent first. `step` is the
    /// train step, or `None` if what it makes cannot go stale. `actors` share the bandwidth.
    pub async fn update<'a>(
        &mut self,
        newest: &'a Snapshot,
        step: Option<u64>,
        actors: impl FnOnce() -> u32,
    ) -> (u64, &'a [wire::Chunk]) {
        if let Some(held) = self.version {
            let can_wait =
                step.is_none_or(|step| step < held + self.lifetime) && Instant::now() < self.due;
            if held == newest.version || can_wait && !self.is_deterministic {
                return (held, &[]);
            }
        }
        let file = newest.file(self.fp16).await;
        let seconds = file[0].size as f64 * f64::from(actors()) / self.bytes_per_second;
        // A random first wait spreads out actors that joined together, so that they do not all fetch at once.
        let share = if self.version.is_none() { rand::random() } else { 1.0 };
        self.due = Instant::now() + Duration::from_secs_f64(seconds * share);
        self.version = Some(newest.version);
        (newest.version, file)
    }
}

#[cfg(test)]
mod tests {
    use outply_model::Precision;

    use super::*;

    /// Weights may be 30 steps old, and are published every fourth.
    fn config(megabits: f64) -> Config {
        let mut config = Config::default();
        (config.grpo.max_lag, config.grpo.publish_every_steps) = (90, Some(4));
        config.grpo.publish_megabits = megabits;
        config
    }

    #[test]
    fn costly_snapshots_are_rarer_but_never_let_the_weights_outlive_their_lifetime() {
        // A step takes a second.
        let snapshots = |milliseconds| {
            let (mut pace, start) = (SnapshotPace::new(&config(1.0)), Instant::now());
            let takes_one = |&step: &u64| {
                let now = start + Duration::from_secs(step);
                let took = Duration::from_millis(milliseconds);
                pace.is_due(step, now).then(|| pace.note_snapshot(step, now, took)).is_some()
            };
            (1..=60).filter(takes_one).take(4).collect::<Vec<_>>()
        };
        assert_eq!(snapshots(1), [4, 8, 12, 16]);
        assert_eq!(snapshots(200), [4, 16, 28, 40]);
        assert_eq!(snapshots(5000), [4, 32, 60]);
    }

    /// The steps at which an actor is sent weights, and their size, when every step has a snapshot.
    async fn sent(config: &Config) -> (Vec<u64>, u64) {
        let mut held = ActorWeights::new(config);
        let (mut steps, mut size) = (Vec::new(), 0);
        for step in 0..70 {
            let newest = Snapshot::new(step, Weights::random(config.layout(), 0));
            let (version, file) = held.update(&newest, Some(step), || 1).await;
            if let Some(chunk) = file.first() {
                steps.push(step);
                size = chunk.size;
            }
            assert_eq!(Some(&version), steps.last());
        }
        (steps, size)
    }

    #[tokio::test]
    async fn a_narrow_link_carries_weights_only_as_often_as_the_lag_requires() {
        assert_eq!(sent(&config(1e-9)).await.0, [0, 30, 60]);
        assert_eq!(sent(&config(1e12)).await.0.len(), 70);
    }

    #[tokio::test]
    async fn what_cannot_go_stale_never_overrides_the_bandwidth() {
        let config = config(1e-9);
        let mut held = ActorWeights::new(&config);
        for step in [0, 1000] {
            let newest = Snapshot::new(step, Weights::random(config.layout(), 0));
            assert_eq!(held.update(&newest, None, || 1).await.0, 0);
        }
    }

    #[tokio::test]
    async fn weights_travel_in_fp16_unless_the_run_is_in_fp32() {
        let mut config = config(1e-9);
        for (precision, bytes) in [(Precision::Auto, 2.0), (Precision::Fp32, 4.0)] {
            config.model.precision = precision;
            let size = sent(&config).await.1 as f64;
            assert_eq!((size / config.layout().parameter_count() as f64).round(), bytes);
        }
    }
}
