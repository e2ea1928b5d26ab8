//! The warm start's scored positions. Scoring one costs more than training on it, so each is used
//! several times.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::objective::warm_start::SurveyLesson;
use crate::{Config, Method};

/// When the warm start is the whole run, one position in this many is kept from training, and the
/// newest of those measure it.
const HOLD_ONE_IN: u64 = 64;
const MOST_HELD: usize = 4096;

pub struct Memory {
    batch: usize,
    reuse: f64,
    capacity: usize,
    fresh: VecDeque<SurveyLesson>,
    used: VecDeque<SurveyLesson>,
    /// How many more used positions may be drawn before fresh ones have to come.
    credit: f64,
    held_out: Option<VecDeque<SurveyLesson>>,
    arrived: u64,
    rng: ChaCha8Rng,
}

impl Memory {
    pub fn new(config: &Config) -> Self {
        Self {
            batch: config.warm_start.positions_per_step,
            reuse: config.warm_start.reuse,
            capacity: config.warm_start.memory,
            fresh: VecDeque::new(),
            used: VecDeque::new(),
            credit: 0.0,
            held_out: (config.method == Method::WarmStart).then(VecDeque::new),
            arrived: 0,
            rng: ChaCha8Rng::seed_from_u64(config.seed),
        }
    }

    pub fn add(&mut self, lessons: Vec<SurveyLesson>) {
        for lesson in lessons {
            match self.held_out.as_mut().filter(|_| self.arrived.is_multiple_of(HOLD_ONE_IN)) {
                Some(held_out) => {
                    held_out.truncate(MOST_HELD - 1);
                    held_out.push_front(lesson);
                }
                None => self.fresh.push_back(lesson),
            }
            self.arrived += 1;
        }
    }

    pub fn has_fresh_batch(&self) -> bool {
        self.fresh.len() >= self.batch
    }

    pub fn can_replay(&self) -> bool {
        self.fresh.len() as f64 + self.credit >= self.batch as f64
    }

    /// A batch of the fresh positions, filled up with used ones, and how many were fresh.
    pub fn draw(&mut self) -> (Vec<SurveyLesson>, usize) {
        let fresh = self.fresh.len().min(self.batch);
        let mut lessons: Vec<_> = self.fresh.range(..fresh).cloned().collect();
        for _ in fresh..self.batch {
            let mut again = self.used[self.rng.random_range(0..self.used.len())].clone();
            if self.rng.random() {
                again.example.mirror();
            }
            lessons.push(again);
        }
        // The originals stay and the copies go. A copy made on this thread lies among freed activations,
        // and keeping it splits their space: the heap would grow by ten times what is kept, or more.
        self.used.extend(self.fresh.drain(..fresh));
        self.used.drain(..self.used.len().saturating_sub(self.capacity));
        // Unspent credit is capped, so that a pause of the actors is not spent overfitting.
        let credit = self.credit + self.reuse * fresh as f64 - self.batch as f64;
        self.credit = credit.min(self.used.len() as f64 * (self.reuse - 1.0).min(1.0));
        (lessons, fresh)
    }

    pub fn held_out(&self) -> Option<Vec<SurveyLesson>> {
        self.held_out.as_ref().map(|lessons| lessons.iter().cloned().collect())
    }

    /// Frees all but the held-out positions.
    pub fn forget(&mut self) {
        (self.fresh, self.used, self.credit) = Default::default();
    }
}
