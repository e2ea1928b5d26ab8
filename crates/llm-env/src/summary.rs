//! What traces say of each model, and of the differences between them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use outply_rating::Mean;
use serde::Serialize;

use crate::eval::Usage;
use crate::reply::Parser;
use crate::{DroppedEpisode, Rubric, Score, Settings, Trace};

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
struct Entrant<'a> {
    first: &'a Trace,
    by_task: BTreeMap<(String, u64), Vec<&'a Trace>>,
}

#[derive(Serialize)]
struct Model {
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
    parser: Parser,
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
    models: Vec<Model>,
    differences: Vec<Difference>,
    /// The dropped episodes of each model that has finished none, and so has no row.
    only_dropped: BTreeMap<String, usize>,
}

impl Entrant<'_> {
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
        let is_open = |(task, rollout): &((String, u64), u32)| {
            self.by_task.get(task).into_iter().flatten().all(|trace| trace.rollout != *rollout)
        };
        own.map(|it| (it.task.key(), it.rollout)).filter(is_open).collect::<BTreeSet<_>>().len()
    }

    fn describe(&self, model: String, dropped: &[DroppedEpisode]) -> Model {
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
        Model {
            model,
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
    fn against(&self, other: &Self, [a, b]: [&str; 2]) -> Option<Difference> {
        let rules = |entrant: &Self| {
            (
                Settings { show: Vec::new(), ..entrant.first.settings.clone() },
                entrant.first.engine.clone(),
                entrant.first.parser,
            )
        };
        let reward = |traces: &[&Trace]| {
            traces.iter().map(|trace| trace.score.reward).sum::<f64>() / traces.len() as f64
        };
        let (mut leads, mut rollouts) = (Vec::new(), 0);
        for (task, ours) in self.by_task.iter().filter(|_| rules(self) == rules(other)) {
            if let Some(theirs) = other.by_task.get(task) {
                leads.push(vec![reward(ours) - reward(theirs)]);
                rollouts += ours.len().max(theirs.len());
            }
        }
        let (mean, shared_tasks) = (Mean::of_clusters(&leads), leads.len());
        let (difference_low, difference_high) = mean.interval().unzip();
        (shared_tasks > 0).then(|| Difference {
            a: a.into(),
            b: b.into(),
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

impl Summary {
    /// A model that has played under several conditions gets a row for each.
    pub fn of(traces: &[Trace], dropped: &[DroppedEpisode]) -> Self {
        let mut entrants = Vec::<Entrant>::new();
        for trace in traces {
            let is_same = |Entrant { first, .. }: &Entrant| {
                (&first.model, &first.settings, &first.sampling, &first.engine, first.parser)
                    == (&trace.model, &trace.settings, &trace.sampling, &trace.engine, trace.parser)
            };
            let at = entrants.iter().position(is_same).unwrap_or_else(|| {
                entrants.push(Entrant { first: trace, by_task: BTreeMap::new() });
                entrants.len() - 1
            });
            let rollouts = entrants[at].by_task.entry(trace.task.key()).or_default();
            // Sums then come out the same in whatever order the episodes finished.
            rollouts
                .insert(rollouts.partition_point(|other| other.rollout <= trace.rollout), trace);
        }
        let name = |(at, entrant): (usize, &Entrant)| match entrants[..at]
            .iter()
            .filter(|other| other.first.model == entrant.first.model)
            .count()
        {
            0 => entrant.first.model.clone(),
            earlier => format!("{} ({})", entrant.first.model, earlier + 1),
        };
        let mut named: Vec<_> = entrants.iter().enumerate().map(name).zip(&entrants).collect();
        let reward = |entrant: &Entrant| entrant.mean(TERMS[0].1).value();
        named.sort_by(|(_, a), (_, b)| reward(b).total_cmp(&reward(a)));
        let mut differences = Vec::new();
        for (at, (a, ours)) in named.iter().enumerate() {
            differences.extend(
                named[at + 1..].iter().filter_map(|(b, theirs)| ours.against(theirs, [a, b])),
            );
        }
        let without_row =
            dropped.iter().filter(|it| entrants.iter().all(|each| each.first.model != it.model));
        let episodes: BTreeSet<_> =
            without_row.map(|it| (&it.model, it.task.key(), it.rollout)).collect();
        let mut only_dropped = BTreeMap::<String, usize>::new();
        episodes
            .into_iter()
            .for_each(|(model, ..)| *only_dropped.entry(model.clone()).or_default() += 1);
        Self {
            only_dropped,
            models: named
                .into_iter()
                .map(|(name, entrant)| entrant.describe(name, dropped))
                .collect(),
            differences,
        }
    }
}

fn with_interval(value: Option<f64>, low: Option<f64>, high: Option<f64>) -> String {
    let ends = low.zip(high).map_or("[?]".into(), |(low, high)| format!("[{low:+.2}, {high:+.2}]"));
    format!("{:+.2} {ends}", value.unwrap_or_default())
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = |name: &str| name.escape_debug().to_string();
        let width =
            self.models.iter().map(|each| label(&each.model).chars().count()).fold(5, usize::max)
                + 2;
        writeln!(
            f,
            "{:<width$}Episodes  Dropped  Rubric   {:<22}{:<22}{:<22}Illegal replies",
            "Model", "Reward", "Outcome", "Move quality"
        )?;
        for Model { model, episodes, dropped_episodes, terms, settings, .. } in &self.models {
            let [reward, outcome, quality, illegal] =
                ["reward", "outcome", "move_quality", "illegal_moves"].map(|name| {
                    with_interval(
                        terms[name],
                        terms[&format!("{name}_low")],
                        terms[&format!("{name}_high")],
                    )
                });
            let rubric = if settings.rubric == Rubric::Classic { "classic" } else { "guarded" };
            writeln!(
                f,
                "{:<width$}{episodes:>8}  {dropped_episodes:>7}  {rubric}  {reward:<22}{outcome:<22}{quality:<22}{illegal}",
                label(model)
            )?;
        }
        writeln!(f, "\nMeans for an episode, with 95% intervals over tasks.")?;
        for (model, count) in &self.only_dropped {
            writeln!(f, "{} has finished no episode; errors dropped {count}.", label(model))?;
        }
        if self.models.iter().any(|each| each.dropped_episodes > 0) {
            writeln!(
                f,
                "Dropped episodes ended in errors and are in no mean, which flatters a model that fails on hard tasks."
            )?;
        }
        for Model { model, total, .. } in
            self.models.iter().filter(|each| each.total.prompt_tokens > 0)
        {
            let Usage { prompt_tokens, cached_tokens, completion_tokens, cost } = total;
            writeln!(
                f,
                "{} used {prompt_tokens} prompt tokens ({cached_tokens} cached) and {completion_tokens} completion tokens, which cost {cost:.4}.",
                label(model)
            )?;
        }
        for Model { model, parser: Parser(version), .. } in
            self.models.iter().filter(|each| each.parser != Parser::NEWEST)
        {
            writeln!(
                f,
                "The replies of {} were read by parser {version}, not {}, so it is compared only with others that were.",
                label(model),
                Parser::NEWEST.0
            )?;
        }
        for each in &self.differences {
            let verdict = match each.more_episodes_needed {
                Some(0) => "ranked".into(),
                Some(more) => format!("not ranked; about {more} more episodes each, on new tasks"),
                None => "not ranked, and no telling how many more episodes would".into(),
            };
            let lead =
                with_interval(Some(each.difference), each.difference_low, each.difference_high);
            writeln!(
                f,
                "{} less {}: {lead} on {} shared tasks; {verdict}.",
                label(&each.a),
                label(&each.b),
                each.shared_tasks
            )?;
        }
        if self.models.len() > 1 && self.differences.is_empty() {
            writeln!(
                f,
                "No two have played the same tasks under the same rules, so none are compared."
            )?;
        }
        Ok(())
    }
}
