//! All that the page shows of a run, but for its charts, groups and games.

use std::collections::BTreeMap;
use std::time::Duration;

use outply_run::config::{Config, Method};
use outply_run::store::{
    Entry, Listing, Observation, Phase, Row, Run, RunState, Status, StoreError,
};
use serde::Serialize;

use crate::settings::{self, Settings};
use crate::verdict::{Evidence, Rated, Verdict};

/// The history has at most this many points, each the mean of up to [`ROWS_PER_POINT`] rows.
const POINTS: u64 = 200;
const ROWS_PER_POINT: usize = 8;
/// "Now" is the mean of this many rows, which come about once a second.
const RECENT_ROWS: usize = 10;
/// Held-out examples are measured every 15 seconds, so these rows hold a measurement.
const VALIDATION_ROWS: usize = 40;

#[derive(Serialize)]
pub struct Overview {
    pub name: String,
    /// See [`key`].
    key: String,
    /// Its directory, as it is reached from any folder.
    pub path: String,
    pub state: RunState,
    pub status: Status,
    /// Whether a learner holds it.
    live: bool,
    /// For diagnoses, which look for trends. Charts use [`crate::series`].
    pub history: Vec<Row>,
    pub now: Option<Row>,
    /// Groups a second, or outside GRPO positions or pairs, while it is training.
    pub rate: Option<f64>,
    /// By step.
    pub matches: Vec<Rated>,
    pub checkpoints: Vec<Entry>,
    pub verdict: Verdict,
    settings: Settings,
    #[serde(skip)]
    pub config: Config,
    /// The file from which its learner read the token.
    #[serde(skip)]
    pub token_file: Option<String>,
    /// The hash of its reference's tensors, where runs are compared.
    pub reference_tensors: Option<String>,
    method: Method,
    plays_matches: bool,
    /// How long ago the learner last wrote its status.
    #[serde(skip)]
    pub silence: Duration,
}

/// What names a run in the page's requests. Unlike its number, it cannot come to mean another run when the
/// server is started again.
pub fn key(run: &Run) -> String {
    let identity = format!("{} {:?}", absolute_path(run), run.id());
    format!("k{}", &outply_run::store::sha256(identity.as_bytes())[..16])
}

pub fn absolute_path(run: &Run) -> String {
    run.root().canonicalize().unwrap_or_else(|_| run.root().into()).display().to_string()
}

impl Overview {
    pub fn of(run: &Run) -> Result<Self, StoreError> {
        let Observation { state, status, silence } = run.observe()?;
        let Listing { entries: mut checkpoints, evaluations, .. } = run.list()?;
        for entry in &mut checkpoints {
            // These are long, and the page does not show them.
            entry.manifest.settings = serde_json::Value::Null;
            entry.weaknesses = None;
            entry.changes.clear();
        }
        // The rest of a run is still shown if its settings are lost.
        let (config, matches) = (Config::of_run(run), Rated::all(&evaluations));
        let settings = config.as_ref().map(settings::of).unwrap_or_default();
        let config = config.unwrap_or_default();
        let (method, plays_matches) =
            (config.method, config.method.plays_matches(config.init.is_some()));
        let rows = run.recent_metrics(VALIDATION_ROWS)?;
        let validation = rows.iter().rfind(|row| row.values.contains_key("held_out_loss"));
        let evidence = Evidence {
            state,
            live_step: state.is_live().then_some(status.step),
            plays_matches,
            checkpoints: &checkpoints,
            matches: &matches,
            validation,
        };
        let now = mean(&rows[rows.len().saturating_sub(RECENT_ROWS)..]);
        let rate = now.as_ref().filter(|_| state == RunState::Training).and_then(|row| {
            row.values.get("groups_per_second").or(row.values.get("positions_per_second")).copied()
        });
        let stretches = run.sample_metrics(POINTS, ROWS_PER_POINT)?;
        Ok(Self {
            name: run.root().display().to_string(),
            key: key(run),
            path: absolute_path(run),
            state,
            status,
            live: state.is_live(),
            history: stretches.iter().filter_map(|rows| mean(rows)).collect(),
            now,
            rate,
            verdict: evidence.verdict(),
            matches,
            checkpoints,
            method,
            settings,
            config,
            token_file: run.endpoints().ok().and_then(|endpoints| endpoints.token_file),
            reference_tensors: None,
            plays_matches,
            silence,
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
