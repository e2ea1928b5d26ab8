//! Choosing a move from logits.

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
    fn temperature_zero_is_greedy_and_ties_go_to_the_first() {
        let distribution = Distribution::new(&[0.0, 5.0, 5.0], 0.0, None);
        assert_eq!(distribution.kept().collect::<Vec<_>>(), [1]);
        assert_eq!(greedy(&[0.0, 5.0, 5.0]), 1);
    }
}
