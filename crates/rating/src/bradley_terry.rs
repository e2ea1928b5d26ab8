//! The Bradley-Terry model: `a` scores σ(rating of `a` − rating of `b`). Ratings are in log-odds.

use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::pentanomial::Moments;

/// Points granted to a side that scored none, which keeps the likeliest ratings finite.
const CONSOLATION: f64 = 0.01;

/// Results are held to contradict the model when chance would give their misfit less often than this.
const MISFIT_LEVEL: f64 = 0.01;

/// A match between two entrants, from `a`'s side.
pub struct Contest {
    pub a: usize,
    pub b: usize,
    moments: Moments,
}

impl Contest {
    pub fn new(a: usize, b: usize, pentanomial: &[u64; 5]) -> Self {
        Self { a, b, moments: Moments::of(pentanomial) }
    }

    /// The points of `a` and of `b`.
    fn points(&self) -> (f64, f64) {
        let games = 2.0 * self.moments.pairs;
        let points = |share: f64| (games * share).max(CONSOLATION);
        (points(self.moments.mean), points(1.0 - self.moments.mean))
    }

    fn gap(&self, ratings: &[f64]) -> f64 {
        ratings[self.a] - ratings[self.b]
    }

    /// The negative log-likelihood.
    fn cost(&self, gap: f64) -> f64 {
        let softplus = |x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p();
        let (won, lost) = self.points();
        won * softplus(-gap) + lost * softplus(gap)
    }

    /// The first and second derivatives of [`Self::cost`].
    fn derivatives(&self, gap: f64) -> (f64, f64) {
        let (won, lost) = self.points();
        let (p, q) = (1.0 / (1.0 + (-gap).exp()), 1.0 / (1.0 + gap.exp()));
        (lost * p - won * q, (won + lost) * p * q)
    }

    /// The variance of the pairs over that of two coin tosses. Draws and mirrored openings take it
    /// below 1. One even pair of coin tosses is mixed in, so that a short match stays near 1.
    fn dispersion(&self) -> f64 {
        let Moments { pairs, mean, variance } = self.moments;
        (2.0 * pairs * variance + 0.25) / ((pairs - 1.0) * mean * (1.0 - mean) + 0.25)
    }
}

/// The likeliest ratings of the entrants that games tie to a known rating.
pub struct Model {
    contests: Vec<Contest>,
    tied: Vec<bool>,
    /// The entrants whose ratings were fitted.
    free: Vec<usize>,
    ratings: Vec<f64>,
}

impl Model {
    pub fn fit(known: Vec<Option<f64>>, contests: impl Iterator<Item = Contest>) -> Self {
        let mut contests: Vec<_> = contests.filter(|contest| contest.moments.pairs > 0.0).collect();
        // Spreading the known ratings along the matches finds who is tied, and where to start.
        let mut start = known.clone();
        for _ in 0..known.len() {
            for &Contest { a, b, .. } in &contests {
                start[a] = start[a].or(start[b]);
                start[b] = start[b].or(start[a]);
            }
        }
        let tied: Vec<_> = start.iter().map(Option::is_some).collect();
        contests.retain(|contest| tied[contest.a]);
        let free =
            (0..known.len()).filter(|&index| tied[index] && known[index].is_none()).collect();
        let ratings = start.into_iter().map(Option::unwrap_or_default).collect();
        let mut model = Self { contests, tied, free, ratings };
        model.ratings = model.minimise(model.ratings.clone(), &model.free);
        model
    }

    pub fn rating(&self, index: usize) -> Option<f64> {
        self.tied[index].then(|| self.ratings[index])
    }

    /// The log-likelihood given up by holding one entrant at `rating`, with the rest fitted again.
    pub fn cost_of_rating(&self, index: usize, rating: f64) -> f64 {
        let others: Vec<_> = self.free.iter().copied().filter(|&other| other != index).collect();
        let mut ratings = self.ratings.clone();
        ratings[index] = rating;
        self.cost(&self.minimise(ratings, &others)) - self.cost(&self.ratings)
    }

    /// How many pairs an entrant has played, if one side won every game in each of its matches.
    pub fn swept_pairs(&self, index: usize) -> Option<f64> {
        let own = self.contests.iter().filter(|it| it.a == index || it.b == index);
        own.map(|it| [0.0, 1.0].contains(&it.moments.mean).then_some(it.moments.pairs)).sum()
    }

    /// The matches' dispersions, each weighted by its share in the variance of one entrant's rating.
    pub fn dispersion(&self, index: usize) -> f64 {
        let mut unit = vec![0.0; self.ratings.len()];
        unit[index] = 1.0;
        let covariance = self.solve(&self.ratings, &self.free, &unit);
        let (mut weighted, mut total) = (0.0, 0.0);
        for contest in &self.contests {
            let (_, information) = contest.derivatives(contest.gap(&self.ratings));
            let share = information * contest.gap(&covariance).powi(2);
            weighted += share * contest.dispersion();
            total += share;
        }
        if total > 0.0 { weighted / total } else { 1.0 }
    }

    /// The variance of a sum of the ratings with these `weights`, which add up to 0.
    pub fn variance(&self, weights: &[f64]) -> f64 {
        let covariance = self.solve(&self.ratings, &self.free, weights);
        let part = |contest: &Contest| {
            let (_, information) = contest.derivatives(contest.gap(&self.ratings));
            contest.dispersion() * information * contest.gap(&covariance).powi(2)
        };
        self.contests.iter().map(part).sum()
    }

    /// The deviance for each degree of freedom, if it is more than chance explains.
    pub fn misfit(&self) -> Option<f64> {
        let freedom = (self.contests.len() - self.free.len()) as f64;
        let deviance = |contest: &Contest| {
            let (won, lost) = contest.points();
            let excess = contest.cost(contest.gap(&self.ratings)) - contest.cost((won / lost).ln());
            2.0 * excess / contest.dispersion()
        };
        let deviance: f64 = self.contests.iter().map(deviance).sum();
        (ChiSquared::new(freedom).ok()?.sf(deviance) < MISFIT_LEVEL).then(|| deviance / freedom)
    }

    fn cost(&self, ratings: &[f64]) -> f64 {
        self.contests.iter().map(|contest| contest.cost(contest.gap(ratings))).sum()
    }

    /// Newton's method on the `free` ratings. The cost is convex, so halving a bad step suffices.
    fn minimise(&self, mut ratings: Vec<f64>, free: &[usize]) -> Vec<f64> {
        for _ in 0..200 {
            let mut gradient = vec![0.0; ratings.len()];
            for contest in &self.contests {
                let (slope, _) = contest.derivatives(contest.gap(&ratings));
                gradient[contest.a] += slope;
                gradient[contest.b] -= slope;
            }
            let step = self.solve(&ratings, free, &gradient);
            if step.iter().zip(&gradient).map(|(step, slope)| step * slope).sum::<f64>() < 1e-12 {
                break;
            }
            // Far from the optimum the cost is nearly straight, and a whole step would be vast.
            let longest = step.iter().fold(0.0, |longest: f64, step| longest.max(step.abs()));
            let scales = (0..30).map(|halvings| (4.0 / longest).min(1.0) / 2f64.powi(halvings));
            let cost = self.cost(&ratings);
            let better = scales
                .map(|scale| ratings.iter().zip(&step).map(|(at, by)| at - scale * by).collect())
                .find(|moved: &Vec<f64>| self.cost(moved) < cost);
            let Some(better) = better else { break };
            ratings = better;
        }
        ratings
    }

    /// Solves Hessian · x = `right` over the `free` entrants; x is zero for the others.
    fn solve(&self, ratings: &[f64], free: &[usize], right: &[f64]) -> Vec<f64> {
        let size = ratings.len();
        let mut hessian = vec![0.0; size * size];
        for contest @ &Contest { a, b, .. } in &self.contests {
            let (_, curvature) = contest.derivatives(contest.gap(ratings));
            for (row, other) in [(a, b), (b, a)] {
                // The slight ridge keeps pivots positive when a match's curvature underflows.
                hessian[row * size + row] += curvature * (1.0 + 1e-12) + 1e-9;
                hessian[row * size + other] -= curvature;
            }
        }
        // Gauss-Jordan elimination. The matrix is diagonally dominant, so it needs no pivoting.
        let mut right = right.to_vec();
        for &pivot in free {
            for &row in free.iter().filter(|&&row| row != pivot) {
                let factor = hessian[row * size + pivot] / hessian[pivot * size + pivot];
                for &column in free {
                    hessian[row * size + column] -= factor * hessian[pivot * size + column];
                }
                right[row] -= factor * right[pivot];
            }
        }
        let mut solution = vec![0.0; size];
        for &index in free {
            solution[index] = right[index] / hessian[index * size + index];
        }
        solution
    }
}
