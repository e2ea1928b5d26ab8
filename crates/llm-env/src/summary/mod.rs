//! What traces say of each model, and of the differences between them.

mod text;

use std::collections::{BTreeMap, BTreeSet};

use outply_rating::Mean;
use serde::Serialize;

use crate::agent::Usage;
use crate::task::TaskKey;
use crate::{DroppedEpisode, Score, Settings, Trace};

type Term = (&'static str, fn(&Score) -> f64);

const TERMS: [Term; 7] = [
    ("reward", |score| score.reward),
    ("outcome", |score| score.outcome),
    ("move_quality", |score| score.move_quality),
    ("illegal_move_penalty", |score| score.illegal_move_penalty),
    ("illegal_moves", |score| score.illegal_moves.into()),
    ("agent_moves", |score| score.agent_moves.into()),
    ("start_win_probability", |score| score.start_win_probability),
];

/// One model's episodes under one set of conditions.
struct ModelTraces<'a> {
    /// The model's, with a number if it has come before under other conditions.
    name: String,
    /// Any of them would do to name the model and the conditions.
    first: &'a Trace,
    by_task: BTreeMap<TaskKey, Vec<&'a Trace>>,
}

#[derive(Serialize)]
struct Row {
    model: String,
    episodes: usize,
    /// Episodes that ended in an error, and are in no other figure.
    dropped_episodes: usize,
    tasks: usize,
    /// Each term's mean for an episode, and the ends of its interval as `_low` and `_high`.
    #[serde(flatten)]
    terms: BTreeMap<String, Option<f64>>,
    /// The mean for an episode.
    #[serde(flatten)]
    usage: BTreeMap<&'static str, f64>,
    total: Usage,
    settings: Settings,
    parser: u32,
}

/// The reward of `a` less that of `b`, task by task.
#[derive(Serialize)]
struct Difference {
    a: String,
    b: String,
    shared_tasks: usize,
    difference: f64,
    difference_low: Option<f64>,
    difference_high: Option<f64>,
    /// For each of the two, on new tasks. 0 if they are ranked already; null if there is no telling.
    more_episodes_needed: Option<u64>,
}

/// What `env summarize` prints.
#[derive(Serialize)]
pub struct Summary {
    /// Best first.
    models: Vec<Row>,
    differences: Vec<Difference>,
    /// The dropped episodes of each model that has finished none, and so has no row.
    only_dropped: BTreeMap<String, usize>,
}

impl ModelTraces<'_> {
    fn mean(&self, of: fn(&Score) -> f64) -> Mean {
        let values = |traces: &Vec<&Trace>| traces.iter().map(|trace| of(&trace.score)).collect();
        Mean::of_clusters(&self.by_task.values().map(values).collect::<Vec<_>>())
    }

    /// How many of its episodes have failed, and have not been finished since.
    fn dropped(&self, all: &[DroppedEpisode]) -> usize {
        let Trace { model, settings, sampling, .. } = self.first;
        let own = all
            .iter()
            .filter(|it| (&it.model, &it.settings, &it.sampling) == (model, settings, sampling));
        let is_open = |(task, rollout): &(TaskKey, u32)| {
            self.by_task.get(task).into_iter().flatten().all(|trace| trace.rollout != *rollout)
        };
        own.map(|it| (it.task.key(), it.rollout)).filter(is_open).collect::<BTreeSet<_>>().len()
    }

    fn row(&self, dropped: &[DroppedEpisode]) -> Row {
        let mut terms = BTreeMap::new();
        for (name, of) in TERMS {
            let mean = self.mean(of);
            let (low, high) = mean.interval().unzip();
            terms.extend(
                [("", Some(mean.value())), ("_low", low), ("_high", high)]
                    .map(|(end, value)| (format!("{name}{end}"), value)),
            );
        }
        let episodes = self.by_task.values().map(Vec::len).sum::<usize>();
        let total: Usage = self.by_task.values().flatten().map(|trace| trace.usage).sum();
        let usage = [
            ("prompt_tokens", total.prompt_tokens as f64),
            ("cached_tokens", total.cached_tokens as f64),
            ("completion_tokens", total.completion_tokens as f64),
            ("cost", total.cost),
        ];
        let usage = usage.map(|(name, sum)| (name, sum / episodes as f64)).into();
        Row {
            model: self.name.clone(),
            episodes,
            dropped_episodes: self.dropped(dropped),
            tasks: self.by_task.len(),
            terms,
            usage,
            total,
            settings: self.first.settings.clone(),
            parser: self.first.parser,
        }
    }

    /// `None` unless both are scored alike and share a task.
    fn against(&self, other: &Self) -> Option<Difference> {
        let rules = |trace: &Trace| {
            (
                Settings { show: Vec::new(), ..trace.settings.clone() },
                trace.engine.clone(),
                trace.parser,
            )
        };
        if rules(self.first) != rules(other.first) {
            return None;
        }
        let reward = |traces: &[&Trace]| {
            traces.iter().map(|trace| trace.score.reward).sum::<f64>() / traces.len() as f64
        };
        let (mut leads, mut rollouts) = (Vec::new(), 0);
        for (task, ours) in &self.by_task {
            if let Some(theirs) = other.by_task.get(task) {
                leads.push(vec![reward(ours) - reward(theirs)]);
                rollouts += ours.len().max(theirs.len());
            }
        }
        let (mean, shared_tasks) = (Mean::of_clusters(&leads), leads.len());
        let (difference_low, difference_high) = mean.interval().unzip();
        (shared_tasks > 0).then(|| Difference {
            a: self.name.clone(),
            b: other.name.clone(),
            shared_tasks,
            difference: mean.value(),
            difference_low,
            difference_high,
            more_episodes_needed: mean
                .more_clusters_needed()
                .map(|tasks| tasks * rollouts.div_ceil(shared_tasks) as u64),
        })
    }
}

/// A model that has played under several conditions comes once for each.
fn by_model(traces: &[Trace]) -> Vec<ModelTraces<'_>> {
    let mut models = Vec::<ModelTraces>::new();
    for trace in traces {
        let is_same = |ModelTraces { first, .. }: &ModelTraces| {
            (&first.model, &first.settings, &first.sampling, &first.engine, first.parser)
                == (&trace.model, &trace.settings, &trace.sampling, &trace.engine, trace.parser)
        };
        let at = models.iter().position(is_same).unwrap_or_else(|| {
            let name = match models.iter().filter(|each| each.first.model == trace.model).count() {
                0 => trace.model.clone(),
                earlier => format!("{} ({})", trace.model, earlier + 1),
            };
            models.push(ModelTraces { name, first: trace, by_task: BTreeMap::new() });
            models.len() - 1
        });
        let rollouts = models[at].by_task.entry(trace.task.key()).or_default();
        // Sums then come out the same in whatever order the episodes finished.
        rollouts.insert(rollouts.partition_point(|other| other.rollout <= trace.rollout), trace);
    }
    models
}

impl Summary {
    /// Ranks the models, and compares each two that can be compared.
    pub fn of(traces: &[Trace], dropped: &[DroppedEpisode]) -> Self {
        let mut models = by_model(traces);
        let reward = |model: &ModelTraces| model.mean(|score| score.reward).value();
        models.sort_by(|a, b| reward(b).total_cmp(&reward(a)));
        let mut differences = Vec::new();
        for (at, better) in models.iter().enumerate() {
            differences.extend(models[at + 1..].iter().filter_map(|worse| better.against(worse)));
        }
        let without_row =
            dropped.iter().filter(|it| models.iter().all(|each| each.first.model != it.model));
        let episodes: BTreeSet<_> =
            without_row.map(|it| (&it.model, it.task.key(), it.rollout)).collect();
        let mut only_dropped = BTreeMap::new();
        for (model, ..) in episodes {
            *only_dropped.entry(model.clone()).or_default() += 1;
        }
        Self {
            models: models.iter().map(|model| model.row(dropped)).collect(),
            differences,
            only_dropped,
        }
    }
}
