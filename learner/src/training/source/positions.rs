//! The source of the warm start: positions from the actors, with a score for every legal move.

use std::collections::VecDeque;

use outply_run::Error;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::files::{DataLoader, scores};
use super::{Context, Source, ValidationSet};
use crate::Config;
use crate::objective::warm_start::PositionExample;
use crate::shared::dispatcher::Rollouts;

/// When the warm start is the whole run, one position in this many is kept from training, and the
/// newest of those measure it.
const HOLD_ONE_IN: u64 = 64;
const MOST_HELD: usize = 4096;

pub struct PositionSource {
    depth: u32,
    buffer: PositionBuffer,
    /// Whether to replay as much as is allowed, and not only while no delivery is waiting.
    is_deterministic: bool,
    /// Stored scores, which fill the rest of each batch.
    stored: Option<DataLoader<PositionExample>>,
}

impl PositionSource {
    pub fn new(config: &Config, holds_out: bool) -> Result<Self, Error> {
        let mut buffer = PositionBuffer::new(config, holds_out);
        let mut stored = None;
        if !config.data.scores.is_empty() {
            let count = ((buffer.batch as f64 * config.data.scores_share).round() as usize).max(1);
            buffer.batch = buffer.batch.saturating_sub(count).max(1);
            stored = Some(DataLoader::new(scores::dataset(config)?, count));
        }
        Ok(Self {
            depth: config.warm_start.depth,
            buffer,
            is_deterministic: config.deterministic,
            stored,
        })
    }
}

impl Source for PositionSource {
    type Example = PositionExample;

    /// New positions come first. Used ones are replayed only while no delivery is waiting.
    fn next_batch(&mut self, context: &mut Context) -> Result<Option<Vec<PositionExample>>, Error> {
        if !self.buffer.has_fresh_batch() {
            context.dispatcher.release()?;
            let may_replay = self.is_deterministic || context.dispatcher.deliveries.is_empty();
            if !(may_replay && self.buffer.can_fill_batch()) {
                self.buffer.add(context.next_delivery()?.positions);
                return Ok(None);
            }
        }
        let mut from_files = Vec::new();
        if let Some(stored) = &mut self.stored {
            let Some(examples) = stored.next_batch(context)? else { return Ok(None) };
            from_files = examples;
        }
        let (mut examples, fresh) = self.buffer.draw();
        context.counts.warm_start_positions += fresh as u64;
        context.meter.count("positions_per_second", examples.len() as f64);
        context.meter.add("fresh_share", fresh as f64 / examples.len() as f64);
        examples.extend(from_files);
        Ok(Some(examples))
    }

    fn rollouts(&self, _done: f64) -> Option<Rollouts> {
        Some(Rollouts { all_moves: true, depth: self.depth })
    }

    fn validation_set(&mut self) -> Option<ValidationSet<&[PositionExample]>> {
        let examples = &*self.buffer.held_out.as_mut()?.make_contiguous();
        let stored = self.stored.as_mut().and_then(Source::validation_set);
        let mut set =
            stored.unwrap_or(ValidationSet { slices: Vec::new(), dropped: Default::default() });
        set.slices.push((if set.slices.is_empty() { "all" } else { "from actors" }, examples));
        Some(set)
    }
}

/// A replay buffer. Scoring a position can cost more than training on it, so each may be used several times.
struct PositionBuffer {
    batch: usize,
    reuse: f64,
    capacity: usize,
    fresh: VecDeque<PositionExample>,
    used: VecDeque<PositionExample>,
    /// How many more used positions may be drawn before fresh ones have to come.
    credit: f64,
    held_out: Option<VecDeque<PositionExample>>,
    arrived: u64,
    rng: ChaCha8Rng,
}

impl PositionBuffer {
    fn new(config: &Config, holds_out: bool) -> Self {
        Self {
            batch: config.warm_start.positions_per_step,
            reuse: config.warm_start.reuse,
            capacity: config.warm_start.memory,
            fresh: VecDeque::new(),
            used: VecDeque::new(),
            credit: 0.0,
            held_out: holds_out.then(VecDeque::new),
            arrived: 0,
            rng: ChaCha8Rng::seed_from_u64(config.seed),
        }
    }

    fn add(&mut self, examples: Vec<PositionExample>) {
        for example in examples {
            match self.held_out.as_mut().filter(|_| self.arrived.is_multiple_of(HOLD_ONE_IN)) {
                Some(held_out) => {
                    held_out.truncate(MOST_HELD - 1);
                    held_out.push_front(example);
                }
                None => self.fresh.push_back(example),
            }
            self.arrived += 1;
        }
    }

    fn has_fresh_batch(&self) -> bool {
        self.fresh.len() >= self.batch
    }

    fn can_fill_batch(&self) -> bool {
        self.fresh.len() as f64 + self.credit >= self.batch as f64
    }

    /// A batch of the fresh positions, filled up with used ones, and how many were fresh.
    fn draw(&mut self) -> (Vec<PositionExample>, usize) {
        let fresh = self.fresh.len().min(self.batch);
        let mut examples: Vec<_> = self.fresh.range(..fresh).cloned().collect();
        for _ in fresh..self.batch {
            let mut again = self.used[self.rng.random_range(0..self.used.len())].clone();
            if self.rng.random() {
                again.input.mirror();
            }
            examples.push(again);
        }
        // Keep the originals, and train on copies. A copy made on this thread is allocated among freed
        // activations, so keeping it would fragment the heap, to ten times the size of what is kept.
        self.used.extend(self.fresh.drain(..fresh));
        self.used.drain(..self.used.len().saturating_sub(self.capacity));
        // The credit is how many reused positions may still be trained on. It is capped, so that
        // when the actors pause, the learner waits instead of overfitting to old positions.
        let credit = self.credit + self.reuse * fresh as f64 - self.batch as f64;
        self.credit = credit.min(self.used.len() as f64 * (self.reuse - 1.0).min(1.0));
        (examples, fresh)
    }
}

#[cfg(test)]
mod tests {
    use outply_chess::{Centipawns, Game};
    use outply_proto::ScoredPosition;

    use super::*;

    fn positions(count: usize) -> Vec<PositionExample> {
        let scored = ScoredPosition { game: Game::new(), scores: vec![Centipawns::DRAW; 20] };
        vec![PositionExample::new(&scored, true); count]
    }

    fn buffer(reuse: f64, holds_out: bool) -> PositionBuffer {
        let mut config = Config::default();
        (config.warm_start.reuse, config.warm_start.positions_per_step) = (reuse, 8);
        PositionBuffer::new(&config, holds_out)
    }

    #[test]
    fn each_position_is_fresh_once_and_is_trained_on_reuse_times_on_average() {
        for reuse in [1.0, 1.5, 3.0] {
            let (mut buffer, mut fresh, mut trained) = (buffer(reuse, false), 0, 0);
            for _ in 0..200 {
                buffer.add(positions(8));
                while buffer.can_fill_batch() {
                    let (batch, new) = buffer.draw();
                    (fresh, trained) = (fresh + new, trained + batch.len());
                }
            }
            assert_eq!(fresh, 1600);
            // The first replays are capped by how few positions the buffer holds.
            assert!(
                (0.0..=16.0).contains(&(1600.0 * reuse - trained as f64)),
                "{reuse}: {trained}"
            );
        }
    }

    #[test]
    fn held_out_positions_are_not_trained_on() {
        let mut buffer = buffer(1.0, true);
        buffer.add(positions(640));
        assert_eq!((buffer.held_out.unwrap().len(), buffer.fresh.len()), (10, 630));
    }
}
