//! Refusing a setting that could have no effect, since its user would believe that it had one.

use outply_model::{Architecture, Layout, Size};
use toml::{Table, Value};

use crate::config::typed::has_value;
use crate::config::{Config, Method};

impl Config {
    /// Why this run would ignore a key, if it would.
    pub(crate) fn why_unused(&self, key: &str) -> Option<String> {
        let table = key.split('.').next().unwrap_or_default();
        let only = |method: Method| {
            (self.method != method).then(|| format!("it is for `outply {}`", method.command()))
        };
        let needs = |is_there: bool, what: &str| (!is_there).then(|| format!("it needs {what}"));
        match (table, key) {
            ("dpo", _) => only(Method::Dpo),
            ("reward_model", _) => only(Method::RewardModel),
            ("imitation", _) => {
                needs(self.method == Method::Imitation, "`outply pretrain --games`")
            }
            (
                _,
                "grpo.objective" | "grpo.learning_rate" | "grpo.beta" | "grpo.clip" | "grpo.kl",
            )
            | (_, "grpo.scale" | "grpo.ranking" | "grpo.clip_high" | "grpo.entropy")
            | (_, "reward.command" | "reward.source") => only(Method::Grpo),
            (_, "reward.quality" | "reward.mate" | "reward.repetition" | "reward.scale_cp")
            | (_, "scoring.depth" | "scoring.late_depth" | "scoring.late_fraction")
                if self.plays_out() =>
            {
                needs(false, "reward.source=engine")
            }
            (_, "play.playout_plies") => needs(self.plays_out(), "reward.source=outcome"),
            (_, "grpo.value") => {
                only(Method::Grpo).or(needs(self.layout().has_values(), "a value head"))
            }
            (_, "warm_start.learning_rate" | "warm_start.depth" | "warm_start.reuse") => {
                needs(self.has_warm_start(), "a warm start, and this run has none")
            }
            (_, "scoring.late_depth") => {
                let is_used = self.search_depth(1.0) > self.search_depth(-1.0);
                needs(is_used, "scoring.late_fraction, and a lower scoring.depth")
            }
            (_, "model.timeout_seconds") => needs(self.layout().runs_in_python(), "--model"),
            (_, "model.precision") => needs(
                !self.layout().runs_in_python(),
                "a built-in design; a class can use torch.autocast",
            ),
            (_, "optimizer.muon") => needs(!self.layout().matrices().is_empty(), "another design"),
            (_, "data.scores_share") => needs(!self.data.scores.is_empty(), "--scores"),
            (_, "evaluation.puzzle_count") => {
                needs(self.evaluation.puzzles.is_some(), "evaluation.puzzles")
            }
            (_, "record.max_megabytes") => needs(self.record.scores, "record.scores=true"),
            _ => None,
        }
    }

    /// Whether the run begins with supervised training on the engine's scores.
    pub(crate) fn has_warm_start(&self) -> bool {
        match self.method {
            Method::Grpo => self.init.is_none() && self.warm_start.fraction > 0.0,
            method => method == Method::WarmStart,
        }
    }
}

/// Refuses `[model]` settings that contradict the `network` of `init`.
pub(crate) fn check_init(asked: &Table, network: Layout) -> Result<(), String> {
    let table =
        |dimensions: Architecture| Table::try_from(dimensions).expect("dimensions are plain data");
    let mut actual = table(network.shape.architecture);
    actual.insert("design".into(), network.design.to_string().into());
    actual.insert("version".into(), network.shape.version.into());
    let Some(Value::Table(model)) = asked.get("model") else { return Ok(()) };
    let size = model.get("size").and_then(|size| size.clone().try_into().ok());
    let mut wanted = size.map(|size: Size| table(size.into())).unwrap_or_default();
    wanted.extend(model.clone().into_iter().filter(|(_, value)| has_value(value)));
    let conflict =
        wanted.iter().find(|(key, given)| actual.get(*key).is_some_and(|it| it != *given));
    conflict.map_or(Ok(()), |(key, given)| {
        Err(format!(
            "model.{key} is {given}, but --init decides the network, which is {}: {network}; leave out \
             one of the two",
            network.design
        ))
    })
}
