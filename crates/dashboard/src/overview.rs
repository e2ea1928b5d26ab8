//! All that the page shows of a run, but for its groups and games.

use std::collections::BTreeMap;
use std::time::Duration;

use outply_store::{Activity, Entry, Evaluation, Phase, Purpose, Row, Run, Status, StoreError};
use serde::Serialize;

/// A chart has at most this many points, each the mean of up to [`ROWS_PER_POINT`] rows.
const POINTS: u64 = 200;
const ROWS_PER_POINT: usize = 8;
/// "Now" is the mean of this many rows, which come about once a second.
const RECENT_ROWS: usize = 10;

/// A checkpoint's match against the reference.
#[derive(Serialize)]
pub struct Rated {
    pub step: u64,
    pub elo: f64,
    pub elo_low: f64,
    pub elo_high: f64,
    pub games: u64,
    pub promoted: bool,
}

#[derive(Serialize)]
pub struct Overview {
    pub name: String,
    pub status: Status,
    /// Whether a learner is at work on it.
    pub live: bool,
    pub history: Vec<Row>,
    pub now: Option<Row>,
    /// By step.
    pub matches: Vec<Rated>,
    pub checkpoints: Vec<Entry>,
    /// How long ago the learner last wrote its status.
    #[serde(skip)]
    pub silence: Duration,
}

impl Overview {
    pub fn of(run: &Run) -> Result<Self, StoreError> {
        // In this order, a learner that ends meanwhile is not taken for one that was killed.
        let has_learner = run.has_writer();
        let mut status = run.snapshot::<Status>().unwrap_or_default();
        let live =
            has_learner && matches!(status.activity, Activity::Training | Activity::Evaluating);
        if !live {
            status.workers.iter_mut().for_each(|worker| worker.streams = 0);
            if status.activity != Activity::Finished {
                status.activity = Activity::Stopped;
            }
        }
        let mut checkpoints = run.list()?.entries;
        checkpoints.iter_mut().for_each(|entry| entry.manifest.settings = serde_json::Value::Null);
        Ok(Self {
            name: run.root().display().to_string(),
            status,
            live,
            history: run
                .sample_metrics(POINTS, ROWS_PER_POINT)?
                .iter()
                .filter_map(|rows| mean(rows))
                .collect(),
            now: mean(&run.recent_metrics(RECENT_ROWS)?),
            matches: matches(&run.evaluations()?),
            checkpoints,
            silence: run.age::<Status>().unwrap_or_default(),
        })
    }

    pub fn grpo_rows(&self) -> impl Iterator<Item = &Row> {
        self.history.iter().filter(|row| row.phase == Phase::Grpo)
    }
}

/// The last row, with each value replaced by its mean over the rows of the same phase.
fn mean(rows: &[Row]) -> Option<Row> {
    let last = rows.last()?;
    let mut sums = BTreeMap::<&str, (f64, f64)>::new();
    for (name, value) in
        rows.iter().filter(|row| row.phase == last.phase).flat_map(|row| &row.values)
    {
        let (sum, count) = sums.entry(name).or_default();
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    Some(Row {
        values: sums.into_iter().map(|(name, (sum, count))| (name.into(), sum / count)).collect(),
        ..*last
    })
}

/// The last match of each checkpoint, which is the longer, final one where it played that.
fn matches(evaluations: &[Evaluation]) -> Vec<Rated> {
    let promoted: Vec<&str> =
        evaluations.iter().filter(|each| each.promoted).map(|each| each.sha256.as_str()).collect();
    let rated = |each: &Evaluation| {
        let played = each
            .summary()
            .filter(|_| matches!(each.purpose, Purpose::Reference | Purpose::Final))?;
        let (step, promoted) = (each.step, promoted.contains(&each.sha256.as_str()));
        let rated = Rated {
            step,
            elo: played.elo,
            elo_low: played.elo_low,
            elo_high: played.elo_high,
            games: played.games,
            promoted,
        };
        (each.opponent != Some(step)).then_some((step, rated))
    };
    evaluations.iter().filter_map(rated).collect::<BTreeMap<_, _>>().into_values().collect()
}
