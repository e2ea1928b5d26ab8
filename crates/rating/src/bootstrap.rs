//! A percentile bootstrap over pairs.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Binomial, Distribution};

use crate::pentanomial::{Moments, pairs};

const RESAMPLES: usize = 4000;

/// Larger samples are resampled at this size, which the binomial sampler still counts exactly.
const MAX_PAIRS: u64 = 1 << 50;

/// The middle 95% of the scores of matches redrawn, with replacement, from these pairs.
pub(crate) fn interval(pentanomial: &[u64; 5], seed: u64) -> (f64, f64) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut scores: Vec<f64> =
        (0..RESAMPLES).map(|_| Moments::of(&resample(pentanomial, &mut rng)).mean).collect();
    scores.sort_unstable_by(f64::total_cmp);
    let tail = RESAMPLES / 40;
    (scores[tail], scores[RESAMPLES - 1 - tail])
}

/// Draws the five counts, not the pairs one by one, so the time is the same for any match.
fn resample(pentanomial: &[u64; 5], rng: &mut impl Rng) -> [u64; 5] {
    let mut left = pairs(pentanomial).min(MAX_PAIRS);
    std::array::from_fn(|kind| {
        let rest: f64 = pentanomial[kind..].iter().map(|&count| count as f64).sum();
        let share = pentanomial[kind] as f64 / rest.max(1.0);
        let drawn = Binomial::new(left, share).expect("a share is from 0 to 1").sample(rng);
        left -= drawn;
        drawn
    })
}
