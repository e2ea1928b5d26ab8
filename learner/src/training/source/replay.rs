//! GRPO's replay buffer. Where scoring a group costs far more than training on it, each can be used again.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Config;

/// The newest examples, and how many more of them are due to be trained on.
pub struct ReplayBuffer<T> {
    examples: VecDeque<T>,
    capacity: usize,
    batch: usize,
    /// The replays that each new example earns.
    replays_each: f64,
    due: f64,
    rng: ChaCha8Rng,
}

impl<T: Clone> ReplayBuffer<T> {
    pub fn new(config: &Config) -> Self {
        Self {
            examples: VecDeque::new(),
            capacity: config.grpo.memory,
            batch: config.grpo.groups_per_step,
            replays_each: config.grpo.reuse - 1.0,
            due: 0.0,
            rng: ChaCha8Rng::seed_from_u64(config.seed),
        }
    }

    /// Keeps examples that are being trained on for the first time, in place of the oldest.
    pub fn add(&mut self, examples: &[T]) {
        if self.replays_each == 0.0 {
            return;
        }
        self.due += self.replays_each * examples.len() as f64;
        for example in examples {
            if self.examples.len() == self.capacity {
                self.examples.pop_front();
            }
            self.examples.push_back(example.clone());
        }
    }

    /// A batch drawn evenly from the buffer, if a whole one is due.
    pub fn next_batch(&mut self) -> Option<Vec<T>> {
        if self.due < self.batch as f64 {
            return None;
        }
        self.due -= self.batch as f64;
        let draw = |_| self.examples[self.rng.random_range(0..self.examples.len())].clone();
        Some((0..self.batch).map(draw).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds the numbers below 400 in batches of four, and gives all that is replayed after each batch.
    fn replayed(reuse: f64, memory: usize) -> Vec<Vec<usize>> {
        let mut config = Config::default();
        (config.grpo.reuse, config.grpo.memory, config.grpo.groups_per_step) = (reuse, memory, 4);
        let mut buffer = ReplayBuffer::new(&config);
        let after = |first: usize| {
            buffer.add(&Vec::from_iter(first..first + 4));
            std::iter::from_fn(|| buffer.next_batch()).flatten().collect()
        };
        (0..400).step_by(4).map(after).collect()
    }

    #[test]
    fn each_example_is_trained_on_reuse_times_on_average() {
        for (reuse, replays) in [(1.0, 0), (1.25, 100), (3.0, 800)] {
            assert_eq!(replayed(reuse, 1000).concat().len(), replays, "{reuse}");
        }
    }

    #[test]
    fn only_the_newest_examples_are_replayed() {
        for (batch, replays) in (1..).zip(replayed(9.0, 10)) {
            let newest = (4 * batch as usize).saturating_sub(10)..4 * batch as usize;
            assert!(replays.iter().all(|number| newest.contains(number)), "{replays:?}");
        }
    }
}
