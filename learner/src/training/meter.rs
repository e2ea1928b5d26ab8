//! Means over the last second of training, for `metrics.jsonl` and Prometheus.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use outply_run::store::{GroupSamples, Role, Worker};

pub struct Meter {
    /// Sample groups for the dashboard. The reporter takes them, and the next step supplies new ones.
    pub group_samples: Option<GroupSamples>,
    since: Instant,
    /// A sum and a count for each metric.
    sums: BTreeMap<Cow<'static, str>, (f64, f64)>,
    /// Totals, which become rates.
    totals: BTreeMap<&'static str, f64>,
    /// Each actor's seconds as of the last reading: connected, in inference, and waiting for engines.
    actors: BTreeMap<String, [f64; 3]>,
}

impl Meter {
    pub fn new() -> Self {
        Self {
            group_samples: None,
            since: Instant::now(),
            sums: BTreeMap::new(),
            totals: BTreeMap::new(),
            actors: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, name: impl Into<Cow<'static, str>>, value: f64) {
        let (sum, count) = self.sums.entry(name.into()).or_default();
        *sum += value;
        *count += 1.0;
    }

    /// Replaces what was measured before in this row.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, value: f64) {
        self.sums.insert(name.into(), (value, 1.0));
    }

    pub fn has(&self, name: &str) -> bool {
        self.sums.contains_key(name)
    }

    /// Adds to a metric that is given per second.
    pub fn count(&mut self, name: &'static str, amount: f64) {
        *self.totals.entry(name).or_default() += amount;
    }

    pub fn busy(&mut self, time: Duration) {
        self.count("learner_busy_share", time.as_secs_f64());
        // So that a second without a snapshot reads 0, and is not left out.
        self.count("learner_publish_share", 0.0);
    }

    /// The metrics since the last reading.
    pub fn read(&mut self, workers: &[Worker]) -> BTreeMap<String, f64> {
        let seconds = std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs_f64();
        let means = std::mem::take(&mut self.sums)
            .into_iter()
            .map(|(name, (sum, count))| (name, sum / count));
        let rates = std::mem::take(&mut self.totals)
            .into_iter()
            .map(|(name, total)| (name, total / seconds));
        let all = rates.chain(self.actor_shares(workers)).map(|(name, value)| (name.into(), value));
        let all = means.chain(all);
        all.filter(|(_, value)| value.is_finite())
            .map(|(name, value)| (name.into(), value))
            .collect()
    }

    fn actor_shares(&mut self, workers: &[Worker]) -> [(&'static str, f64); 2] {
        let actors =
            workers.iter().filter(|worker| worker.role == Role::Actor && worker.streams > 0);
        let seconds =
            |actor: &Worker| [actor.seconds, actor.inference_seconds, actor.engine_seconds];
        let before = std::mem::replace(
            &mut self.actors,
            actors.map(|actor| (actor.name.clone(), seconds(actor))).collect(),
        );
        let mut spent = [0.0; 3];
        for (name, now) in &self.actors {
            let then = before.get(name).filter(|then| then[0] <= now[0]).unwrap_or(&[0.0; 3]);
            for (kind, total) in spent.iter_mut().enumerate() {
                *total += now[kind] - then[kind];
            }
        }
        [
            ("actor_inference_share", spent[1] / spent[0]),
            ("actor_engine_share", spent[2] / spent[0]),
        ]
    }
}
