//! A summary as a table, with a sentence for each caveat and each comparison.

use std::fmt;

use super::{Row, Summary};
use crate::agent::Usage;
use crate::reply::PARSER_VERSION;
use crate::rubric::Rubric;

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
        for Row { model, episodes, dropped_episodes, terms, settings, .. } in &self.models {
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
        for Row { model, total, .. } in
            self.models.iter().filter(|each| each.total.prompt_tokens > 0)
        {
            let Usage { prompt_tokens, cached_tokens, completion_tokens, cost } = total;
            writeln!(
                f,
                "{} used {prompt_tokens} prompt tokens ({cached_tokens} cached) and {completion_tokens} completion tokens, which cost {cost:.4}.",
                label(model)
            )?;
        }
        for Row { model, parser, .. } in
            self.models.iter().filter(|each| each.parser != PARSER_VERSION)
        {
            writeln!(
                f,
                "The replies of {} were read by parser {parser}, not {PARSER_VERSION}, so it is compared only with others that were.",
                label(model)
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
