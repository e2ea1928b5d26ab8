//! The likeliest distribution of pair scores that obeys a hypothesis.
//!
//! A hypothesis's *cost* is the log-likelihood that it gives up against the observed frequencies.

use crate::elo::Z95;

/// The score of each kind of pair.
pub(crate) const SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// Stands in for a count of zero, so that an unseen result stays possible.
const UNSEEN: f64 = 0.001;

/// The cost at the ends of a 95% likelihood-ratio interval.
pub(crate) const COST_95: f64 = Z95 * Z95 / 2.0;

/// Counts of pairs, none of them zero.
pub(crate) struct Observed([f64; 5]);

impl Observed {
    pub fn new(pentanomial: &[u64; 5]) -> Self {
        Self(pentanomial.map(|count| (count as f64).max(UNSEEN)))
    }

    /// The cost of holding that pairs score `mean` on average.
    pub fn cost_of_mean(&self, mean: f64) -> f64 {
        self.signed_cost(SCORES.map(|score| score - mean)).abs()
    }

    /// The cost of holding that (mean − ½) / deviation is `t`.
    pub fn cost_of_t(&self, t: f64) -> f64 {
        if t == 0.0 {
            return self.cost_of_mean(0.5);
        }
        // A deviation σ is the least, over s, of (σ² + s²) / 2s. So the curved constraint is the
        // envelope of linear ones, one for each s, and the one that binds has the greatest signed
        // cost. Searching for it stays sound on one-sided counts, where iterating on σ can cycle.
        let (sign, t) = (t.signum(), t.abs());
        let linearised = |log_s: f64| {
            let s = log_s.exp();
            self.signed_cost(SCORES.map(|score| {
                let edge = sign * (score - 0.5);
                edge - t * ((edge - t * s).powi(2) + s * s) / (2.0 * s)
            }))
        };
        // The deviations that five scores a quarter apart allow at this t.
        let (least, most) = (t / (4.0 * (1.0 + t * t)), 0.5 / t.hypot(1.0));
        maximum(linearised, least.max(1e-9).ln(), most.ln()).abs()
    }

    /// The 95% likelihood-ratio interval around the observed `mean`.
    pub fn interval(&self, mean: f64) -> (f64, f64) {
        let end = |limit| boundary(mean, limit, |mean| self.cost_of_mean(mean) <= COST_95);
        (end(0.0), end(1.0))
    }

    /// The cost of holding that `values` average zero, negative if their observed average is.
    ///
    /// The likeliest such distribution is countᵢ / (1 + λ·valueᵢ), where λ maximises
    /// Σ countᵢ·ln(1 + λ·valueᵢ). That maximum is the cost.
    fn signed_cost(&self, values: [f64; 5]) -> f64 {
        let terms = || self.0.into_iter().zip(values);
        let total: f64 = terms().map(|(count, value)| count * value).sum();
        let least = values.into_iter().fold(f64::INFINITY, f64::min);
        let most = values.into_iter().fold(f64::NEG_INFINITY, f64::max);
        if least >= 0.0 || most <= 0.0 {
            return f64::INFINITY.copysign(total);
        }
        // Newton's method, inside a shrinking bracket that stops just short of the poles.
        let (mut low, mut high) = (-(1.0 - 1e-14) / most, -(1.0 - 1e-14) / least);
        let mut lambda = 0.0;
        for _ in 0..200 {
            let (mut slope, mut curvature) = (0.0, 0.0);
            for (count, value) in terms() {
                let tilted = value / (1.0 + lambda * value);
                slope += count * tilted;
                curvature += count * tilted * tilted;
            }
            if slope * slope / curvature < 1e-12 {
                break;
            }
            *(if slope > 0.0 { &mut low } else { &mut high }) = lambda;
            let next = lambda + slope / curvature;
            lambda = if low < next && next < high { next } else { low.midpoint(high) };
        }
        terms().map(|(count, value)| count * (lambda * value).ln_1p()).sum::<f64>().copysign(total)
    }
}

/// The point between `inside` and `outside` at which `holds` stops holding, by bisection.
pub(crate) fn boundary(
    mut inside: f64,
    mut outside: f64,
    mut holds: impl FnMut(f64) -> bool,
) -> f64 {
    for _ in 0..40 {
        let middle = inside.midpoint(outside);
        *(if holds(middle) { &mut inside } else { &mut outside }) = middle;
    }
    outside
}

/// The greatest value of `f` on a range: a grid finds the hill, and halving steps climb it.
fn maximum(f: impl Fn(f64) -> f64, low: f64, high: f64) -> f64 {
    const CELLS: u32 = 16;
    let mut step = (high - low) / f64::from(CELLS);
    let higher = |best: (f64, f64), at: f64| {
        let value = f(at.clamp(low, high));
        if value > best.1 { (at, value) } else { best }
    };
    let grid = (0..=CELLS).map(|cell| low + f64::from(cell) * step);
    let mut best = grid.fold((low, f64::NEG_INFINITY), higher);
    for _ in 0..16 {
        step /= 2.0;
        best = [best.0 - step, best.0 + step].into_iter().fold(best, higher);
    }
    best.1
}
