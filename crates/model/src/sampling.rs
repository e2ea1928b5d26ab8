//! Choosing a move from logits.

use rand::distr::Open01;
use rand::{Rng, RngExt};

/// The position of the largest logit; the first, if several tie.
pub fn greedy(logits: &[f32]) -> usize {
    (0..logits.len()).fold(0, |best, each| if logits[each] > logits[best] { each } else { best })
}

/// A softmax over logits, at a temperature, and kept to the most likely moves if asked.
#[derive(Clone, Debug)]
pub struct Distribution {
    /// Minus infinity outside the kept set.
    log_probabilities: Vec<f32>,
    cumulative: Vec<f32>,
}

impl Distribution {
    /// A temperature of 0 puts all weight on the greedy move. `logits` must not be empty.
    pub fn new(logits: &[f32], temperature: f32, top_k: Option<usize>) -> Self {
        let (temperature, top_k) =
            if temperature > 0.0 { (temperature, top_k) } else { (1.0, Some(1)) };
        let top = logits[greedy(logits)];
        let mut scaled: Vec<f32> = logits.iter().map(|logit| (logit - top) / temperature).collect();
        if let Some(kept) = top_k.map(|k| k.max(1)).filter(|&k| k < logits.len()) {
            let mut order: Vec<usize> = (0..logits.len()).collect();
            order.select_nth_unstable_by(kept, |&a, &b| {
                logits[b].total_cmp(&logits[a]).then(a.cmp(&b))
            });
            order[kept..].iter().for_each(|&dropped| scaled[dropped] = f32::NEG_INFINITY);
        }
        let mut total = 0.0;
        let cumulative = (scaled.iter())
            .map(|value| {
                total += value.exp();
                total
            })
            .collect();
        let log_total = total.ln();
        scaled.iter_mut().for_each(|value| *value -= log_total);
        Self { log_probabilities: scaled, cumulative }
    }

    /// Draws the position of one move.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> usize {
        let last = self.cumulative.len() - 1;
        let point = rng.random::<f32>() * self.cumulative[last];
        self.cumulative.partition_point(|&sum| sum <= point).min(last)
    }

    /// Draws up to `count` different moves, in the order of draws without replacement, by taking the
    /// largest log-probabilities after adding Gumbel noise to each.
    ///
    /// Also gives the largest such sum that was not taken, or minus infinity if every move was. The
    /// chance that each move had of being drawn follows from that threshold.
    pub fn sample_distinct<R: Rng + ?Sized>(&self, count: usize, rng: &mut R) -> (Vec<usize>, f32) {
        let mut gumbel = || -(-rng.sample::<f32, _>(Open01).ln()).ln();
        let mut keys: Vec<_> =
            self.kept().map(|at| (self.log_probabilities[at] + gumbel(), at)).collect();
        keys.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let threshold = keys.get(count).map_or(f32::NEG_INFINITY, |&(key, _)| key);
        (keys.into_iter().take(count).map(|(_, at)| at).collect(), threshold)
    }

    /// The log-probability of the move at a position.
    pub fn log_probability(&self, at: usize) -> f32 {
        self.log_probabilities[at]
    }

    /// The positions of the moves that can be drawn.
    pub fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.cumulative.len()).filter(|&at| self.log_probabilities[at].is_finite())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn draws_follow_the_tempered_softmax_of_the_kept_moves() {
        // At temperature 0.5 the weights 1, 2 and 3 become 1, 4 and 9; the top two leave 4/13 and 9/13.
        let logits = [2f32.ln(), 0.0, 3f32.ln()];
        let distribution = Distribution::new(&logits, 0.5, Some(2));
        assert_eq!(distribution.kept().collect::<Vec<_>>(), [0, 2]);
        assert!((distribution.log_probability(2).exp() - 9.0 / 13.0).abs() < 1e-6);
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut counts = [0i32; 3];
        (0..13_000).for_each(|_| counts[distribution.sample(&mut rng)] += 1);
        assert_eq!(counts[1], 0);
        assert!((counts[2] - 9000).abs() < 200, "{counts:?}");
    }

    #[test]
    fn distinct_draws_follow_the_softmax_of_the_moves_that_are_left() {
        // With chances of 1/2, 1/3 and 1/6, the order "first, second" has 1/2 × 2/3, and "third, first"
        // has 1/6 × 3/5.
        let distribution = Distribution::new(&[3f32.ln(), 2f32.ln(), 0.0], 1.0, None);
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let draws: Vec<_> =
            (0..30_000).map(|_| distribution.sample_distinct(2, &mut rng).0).collect();
        let count = |order: [usize; 2]| draws.iter().filter(|&drawn| drawn == &order).count();
        assert!(count([0, 1]).abs_diff(10_000) < 300 && count([2, 0]).abs_diff(3000) < 200);
        assert!(draws.iter().all(|drawn| drawn[0] != drawn[1]));
        let (all, threshold) = distribution.sample_distinct(8, &mut rng);
        assert_eq!((all.len(), threshold), (3, f32::NEG_INFINITY));
    }

    #[test]
    fn temperature_zero_is_greedy_and_ties_go_to_the_first() {
        let distribution = Distribution::new(&[0.0, 5.0, 5.0], 0.0, None);
        assert_eq!(distribution.kept().collect::<Vec<_>>(), [1]);
        assert_eq!(greedy(&[0.0, 5.0, 5.0]), 1);
    }
}
