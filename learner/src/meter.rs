//! Means over the last second of training, for `metrics.jsonl` and Prometheus.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use outply_store::{Role, Worker};

use crate::lesson::GroupLesson;

pub struct Meter {
    since: Instant,
    /// A sum and a count for each figure.
    sums: BTreeMap<Cow<'static, str>, (f64, f64)>,
    /// Totals, which become rates.
    totals: BTreeMap<&'static str, f64>,
    /// Each actor's seconds as of the last reading: connected, in inference, and waiting for engines.
    actors: BTreeMap<String, [f64; 3]>,
}

impl Meter {
    pub fn new() -> Self {
        Self {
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

    pub fn has(&self, name: &str) -> bool {
        self.sums.contains_key(name)
    }

    /// Adds to a figure that is given per second.
    pub fn count(&mut self, name: &'static str, amount: f64) {
        *self.totals.entry(name).or_default() += amount;
    }

    pub fn busy(&mut self, time: Duration) {
        self.count("learner_busy_share", time.as_secs_f64());
    }

    /// Flat groups count too, so that these describe the policy and not what is left of it to teach.
    pub fn see(&mut self, lesson: &GroupLesson) {
        let samples = &lesson.group.samples;
        let mean = |of: fn(&outply_proto::Sample) -> f64| {
            let weights = lesson.example.samples.iter().map(|sample| f64::from(sample.weight));
            samples.iter().zip(weights).map(|(sample, weight)| of(sample) * weight).sum::<f64>()
        };
        self.add("reward_mean", mean(|sample| sample.terms.total));
        self.add("legal_share", mean(|sample| sample.terms.legal.into()));
        self.add("reward_quality", mean(|sample| sample.terms.quality));
        self.add("reward_mate", mean(|sample| sample.terms.mate));
        self.add("reward_repetition", mean(|sample| sample.terms.repetition));
        self.add("entropy", mean(|sample| -f64::from(sample.log_probability)));
        self.add("flat_share", lesson.flat.into());
        if let Some(lost) = lesson.group.centipawns_lost {
            self.add("centipawns_lost", lost.into());
        }
        self.count("groups_per_second", 1.0);
    }

    /// The figures since the last reading.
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
