//! How a run's minutes and steps are shared between its stages.

use outply_run::store::Progress;

use crate::Config;

/// Training ends this long before the minutes do, or a tenth of them if that is less, for the last matches.
const CLOSING_SECONDS: f64 = 25.0;
/// The same for a network that has vector kernels, whose matches are quicker.
const QUICK_CLOSING_SECONDS: f64 = 10.0;
/// The same for a run that plays no match, and ends by measuring its held-out examples.
const VALIDATION_SECONDS: f64 = 6.0;

/// The run's totals. With both, whichever runs out first ends it.
pub struct Budget {
    seconds: Option<f64>,
    steps: Option<u64>,
    closing_seconds: f64,
}

impl Budget {
    /// `last_step` ends a run that sets no `steps`.
    pub fn new(config: &Config, last_step: Option<u64>) -> Self {
        let plays_matches = config.method.plays_matches(config.init.is_some());
        Self {
            seconds: config.minutes.map(|minutes| 60.0 * minutes),
            steps: config.steps.or(last_step),
            closing_seconds: match (plays_matches, config.layout().has_kernels()) {
                (false, _) => VALIDATION_SECONDS,
                (true, true) => QUICK_CLOSING_SECONDS,
                (true, false) => CLOSING_SECONDS,
            },
        }
    }

    fn training_seconds(&self) -> Option<f64> {
        self.seconds.map(|total| total - self.closing_seconds.min(total / 10.0))
    }

    pub fn is_spent(&self, step: u64, seconds: f64) -> bool {
        self.steps.is_some_and(|steps| step >= steps)
            || self.training_seconds().is_some_and(|limit| seconds >= limit)
    }

    /// The stage's progress, from 0 to 1, if it gets `share` of the budget that was left when it began.
    ///
    /// A stage's time runs from its first batch, so it skips no part of the learning rate's schedule.
    pub fn stage_done(&self, share: f64, step: u64, progress: &Progress) -> f64 {
        let began = progress.phase_began.unwrap_or(progress.seconds);
        let first_step = progress.reference.unwrap_or(0);
        let by_steps = self.steps.map(|total| {
            (step - first_step) as f64 / (share * total.saturating_sub(first_step) as f64)
        });
        let by_time = self.seconds.zip(self.training_seconds()).map(|(total, training)| {
            (progress.seconds - began) / (share * (total - began)).min(training - began).max(0.0)
        });
        // A stage with no length gives 0 / 0, and is over.
        let shares = [by_steps, by_time].into_iter().flatten();
        shares.map(|done| if done.is_nan() { 1.0 } else { done }).fold(0.0, f64::max)
    }

    /// The seconds of training until the run ends, if they can be known. Steps pass at `steps_per_second`.
    pub fn seconds_left(&self, step: u64, seconds: f64, steps_per_second: f64) -> Option<f64> {
        let by_time = self.seconds.map(|total| (total - seconds).max(0.0));
        let by_steps = self.steps.map(|total| total.saturating_sub(step) as f64 / steps_per_second);
        by_time.into_iter().chain(by_steps).filter(|left| left.is_finite()).reduce(f64::min)
    }

    /// How much of the whole run has passed, from 0 to 1.
    pub fn done(&self, step: u64, seconds: f64) -> f64 {
        let by_steps = self.steps.map_or(0.0, |total| step as f64 / total as f64);
        by_steps.max(self.seconds.map_or(0.0, |total| seconds / total)).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: f64, began: f64, reference: Option<u64>) -> Progress {
        Progress { seconds, phase_began: Some(began), reference, ..Progress::default() }
    }

    #[test]
    fn the_warm_start_gets_its_share_of_the_time_left_when_its_first_batch_comes() {
        let budget = Budget { seconds: Some(600.0), steps: None, closing_seconds: 25.0 };
        assert_eq!(budget.stage_done(0.4, 9, &at(240.0, 0.0, None)), 1.0);
        assert_eq!(budget.stage_done(0.4, 9, &at(200.0, 100.0, None)), 0.5);
        assert_eq!(budget.stage_done(1.0, 9, &at(425.0, 275.0, Some(5))), 0.5);
        assert!(!budget.is_spent(9, 574.0) && budget.is_spent(9, 575.0));
    }

    #[test]
    fn the_time_left_is_that_of_the_limit_that_comes_first() {
        let budget = Budget { seconds: Some(600.0), steps: Some(100), closing_seconds: 25.0 };
        assert_eq!(budget.seconds_left(40, 100.0, 2.0), Some(30.0));
        assert_eq!(budget.seconds_left(40, 100.0, 0.0), Some(500.0));
        assert_eq!(Budget { seconds: None, ..budget }.seconds_left(40, 100.0, 0.0), None);
    }

    #[test]
    fn steps_count_the_whole_run() {
        let budget = Budget { seconds: None, steps: Some(100), closing_seconds: 25.0 };
        assert_eq!(budget.stage_done(0.4, 10, &at(1e6, 0.0, None)), 0.25);
        assert_eq!(budget.stage_done(1.0, 70, &at(1e6, 0.0, Some(40))), 0.5);
        assert!(!budget.is_spent(99, 1e6) && budget.is_spent(100, 0.0));
    }
}
