//! The mean of observations that come in related clusters, such as the rollouts of one task.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::elo::{Z80, Z95};

/// The sum of the normal quantiles for a 95% interval and an 80% chance.
const NORMAL_SPAN: f64 = Z95 + Z80;

/// A mean, with a standard error that counts clusters and not observations as the evidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    value: f64,
    /// `None` with fewer than two clusters.
    error: Option<f64>,
    clusters: usize,
}

impl Mean {
    /// The mean of all observations. With none it is 0.
    pub fn of_clusters(clusters: &[Vec<f64>]) -> Self {
        let count = clusters.iter().map(Vec::len).sum::<usize>().max(1) as f64;
        let value = clusters.iter().flatten().sum::<f64>() / count + 0.0;
        let residual = |cluster: &Vec<f64>| cluster.iter().map(|each| each - value).sum::<f64>();
        let squares: f64 = clusters.iter().map(|cluster| residual(cluster).powi(2)).sum();
        let n = clusters.len() as f64;
        let error = (n > 1.0).then(|| (squares * n / (n - 1.0)).sqrt() / count);
        Self { value, error, clusters: clusters.len() }
    }

    /// The mean.
    pub fn value(self) -> f64 {
        self.value
    }

    /// Student's 95% interval.
    pub fn interval(self) -> Option<(f64, f64)> {
        let t = StudentsT::new(0.0, 1.0, self.clusters as f64 - 1.0).ok()?.inverse_cdf(0.975);
        self.error.map(|error| (self.value - t * error, self.value + t * error))
    }

    /// How many more clusters give an 80% chance that the interval leaves out 0, if the true mean and
    /// spread are these. `None` if nothing suggests a difference from 0.
    pub fn more_clusters_needed(self) -> Option<u64> {
        let (low, high) = self.interval()?;
        if low > 0.0 || high < 0.0 {
            return Some(0);
        }
        let have = self.clusters as f64;
        let needed = have * (NORMAL_SPAN * self.error? / self.value).powi(2);
        (needed < 1e12).then(|| (needed - have).ceil().max(1.0) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn single_observations_give_the_textbook_interval_and_copies_add_no_evidence() {
        // Student's sleep data: the published interval of the mean difference is 0.7001 to 2.4599.
        let differences = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        for copies in [1, 5] {
            let mean = Mean::of_clusters(&differences.map(|each| vec![each; copies]));
            let (low, high) = mean.interval().unwrap();
            assert!((low - 0.7001).abs() < 1e-4 && (high - 2.4599).abs() < 1e-4);
            assert_eq!(mean.more_clusters_needed(), Some(0));
        }
        // An effect of half a standard deviation needs 32 by the normal approximation.
        let unclear = Mean::of_clusters(&[-1.0, 1.0, 3.0].map(|each| vec![each]));
        assert_eq!(unclear.more_clusters_needed(), Some(29));
        assert_eq!(Mean::of_clusters(&[vec![1.0, 2.0]]).interval(), None);
    }
}
