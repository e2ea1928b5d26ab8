//! From flags and files to a run's settings.
//!
//! Later sources win: the design's defaults, the run's own `config.toml`, `--config`, `--set`, and the
//! other flags.

use std::path::{Path, PathBuf};

use outply_model::{Design, Layout};
use outply_store::Run;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::layers::{
    CLUSTER, make_paths_absolute, merge, nested, overlay, read_file, read_setting,
};
use crate::stored::{completed, from_json, stored_settings};
use crate::{Config, Method, RunError};

const DEFAULT_MINUTES: f64 = 10.0;

/// The settings that a user has given, before they are laid over the defaults.
#[derive(Clone)]
pub struct Request {
    run: PathBuf,
    file: Option<PathBuf>,
    set: Vec<String>,
    flags: Table,
    /// What a sweep varies, in order.
    varied: Vec<Table>,
    method: Option<Method>,
    /// What a sweep has kept, which takes the place of a run's own `config.toml`.
    kept: Table,
}

/// A run and its checked settings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The run directory, which may not exist yet.
    pub run: PathBuf,
    /// Everything that decides what the run learns.
    pub config: Config,
    /// The `[cluster]` table, which only the launchers read.
    pub cluster: Table,
    /// Whether the run already has a checkpoint.
    pub resumes: bool,
    /// Whether `init` could not be read from here, so that the defaults may be another design's.
    pub is_design_unknown: bool,
}

impl Settings {
    /// The settings that another process has resolved, from their TOML.
    pub fn already_resolved(run: PathBuf, toml: &str) -> Result<Self, RunError> {
        let (config, resumes) = (toml::from_str(toml).map_err(invalid)?, has_checkpoint(&run)?);
        Ok(Self { run, config, cluster: Table::new(), resumes, is_design_unknown: false })
    }
}

impl Request {
    /// `--run`, `--config` and each `--set`. Without a `run`, it is a new one under `runs/`.
    pub fn new(run: Option<PathBuf>, file: Option<PathBuf>, set: Vec<String>) -> Self {
        let run = run.unwrap_or_else(new_run_directory);
        Self {
            run,
            file,
            set,
            flags: Table::new(),
            varied: Vec::new(),
            method: None,
            kept: Table::new(),
        }
    }

    /// Adds the value of a flag, if it was given. It beats every other source.
    pub fn flag(mut self, key: &str, value: Option<impl Serialize>) -> Result<Self, RunError> {
        if let Some(value) = value {
            let value = Value::try_from(value).map_err(|why| invalid(format!("{key}: {why}")))?;
            merge(&mut self.flags, nested(key, value));
            make_paths_absolute(&mut self.flags, Path::new("")).map_err(invalid)?;
        }
        Ok(self)
    }

    /// Adds one value of a sweep's grid, which beats even the flags. The key `config` names a file.
    pub fn varied(mut self, key: &str, value: &str) -> Result<Self, RunError> {
        self.varied.push(match key {
            "config" => {
                let unquoted = value.parse::<Value>().ok();
                read_file(
                    Path::new(unquoted.as_ref().and_then(Value::as_str).unwrap_or(value)),
                    false,
                )?
            }
            _ => read_setting("--vary", &format!("{key}={value}"))?,
        });
        Ok(self)
    }

    /// Lays the user's sources over the settings that a sweep has kept for a run, and not over today's
    /// defaults. `init` and `seed` are left to the user.
    pub fn resuming(self, kept: serde_json::Value) -> Self {
        let mut kept = completed(from_json(kept).unwrap_or_default());
        kept.retain(|key, _| key != "init" && key != "seed");
        Self { kept, ..self }
    }

    /// Fixes the method. [`Method::WarmStart`] stands for `outply pretrain`, so it becomes imitation if
    /// any source names games.
    pub fn method(self, method: Method) -> Self {
        Self { method: Some(method), ..self }
    }

    /// The settings of a run. `layout_of` reads the checkpoint that `init` names, whose design decides the
    /// defaults. If it cannot, the reason is reported later, when the run opens.
    pub fn resolve(
        self,
        layout_of: impl FnOnce(&str) -> Option<Layout>,
    ) -> Result<Settings, RunError> {
        self.resolve_with(layout_of, Design::recipe)
    }

    /// The settings of a command that trains nothing. It gets no recipe's defaults, such as a shallower
    /// search, because those are tuned for training.
    pub fn resolve_without_training(self) -> Result<Settings, RunError> {
        self.resolve_with(|_| None, |_| "")
    }

    fn resolve_with(
        self,
        layout_of: impl FnOnce(&str) -> Option<Layout>,
        recipe_of: fn(Design) -> &'static str,
    ) -> Result<Settings, RunError> {
        let (stored, resumes) = (stored_settings(&self.run)?, has_checkpoint(&self.run)?);
        let mut table = self.over(if stored.is_empty() { &self.kept } else { &stored }.clone())?;
        if resumes {
            check_resume(&self.run, &stored, &table)?;
        }
        let cluster = table.remove(CLUSTER).map(Table::deserialize).transpose();
        let cluster = cluster.map_err(|why| invalid(format!("{CLUSTER}: {why}")))?;

        let init = table.get("init").and_then(Value::as_str).filter(|_| !resumes).map(layout_of);
        let names = |key| table.get("model").is_some_and(|model| model.get(key).is_some());
        let (is_design_unknown, layout) = (init == Some(None) && !names("design"), init.flatten());
        let design = layout.map_or_else(|| Config::design_of(&table), |layout| layout.design);
        // The defaults of the first version suit every later one, so they are those of an unread checkpoint.
        let unread = (init == Some(None) && !names("version")).then_some(1);
        if let Some(version) = layout.map(|layout| layout.shape.version).or(unread) {
            merge(&mut table, nested("model.version", version.into()));
        }
        let mut config =
            Config::complete_with(table, design, recipe_of(design)).map_err(invalid)?;
        if let Some(layout) = layout {
            config.set_layout(layout);
        }
        if config.steps.is_none() {
            config.minutes.get_or_insert(DEFAULT_MINUTES);
        }
        config.check()?;
        let (run, cluster) = (self.run, cluster.unwrap_or_default());
        Ok(Settings { run, config, cluster, resumes, is_design_unknown })
    }

    /// Lays the user's sources over `table`.
    fn over(&self, mut table: Table) -> Result<Table, RunError> {
        if let Some(path) = &self.file {
            overlay(&mut table, read_file(path, false)?);
        }
        let mut set = Table::new();
        for setting in &self.set {
            merge(&mut set, read_setting("--set", setting)?);
        }
        overlay(&mut table, set);
        overlay(&mut table, self.flags.clone());
        self.varied.iter().for_each(|value| overlay(&mut table, value.clone()));
        let games = table.get("data").and_then(|data| data.get("games")?.as_array());
        let method = match self.method {
            Some(Method::WarmStart) if games.is_some_and(|files| !files.is_empty()) => {
                Method::Imitation
            }
            Some(method) => method,
            None => return Ok(table),
        };
        table.insert("method".into(), Value::try_from(method).map_err(invalid)?);
        Ok(table)
    }
}

fn invalid(cause: impl ToString) -> RunError {
    RunError::Config(cause.to_string())
}

fn has_checkpoint(run: &Path) -> Result<bool, RunError> {
    let Ok(run) = Run::open(run) else { return Ok(false) };
    Ok(!run.list()?.entries.is_empty())
}

/// A run that resumes keeps its first weights and its method. Any other setting may change.
fn check_resume(run: &Path, stored: &Table, wanted: &Table) -> Result<(), RunError> {
    let method = |table: &Table| {
        table.get("method").and_then(|name| name.clone().try_into().ok()).unwrap_or(Method::Grpo)
    };
    let run = run.display();
    if wanted.get("init") != stored.get("init") {
        return Err(invalid(format!(
            "{run} has already begun, and not from this --init; leave the flag out to resume it, or \
             choose a new --run"
        )));
    }
    if method(wanted) != method(stored) {
        return Err(invalid(format!(
            "{run} was begun by `outply {}`, and only that can resume it; to go on from its result, \
             choose a new --run and give --init {run}@latest",
            method(stored).command(),
        )));
    }
    Ok(())
}

fn new_run_directory() -> PathBuf {
    let stamp = jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S").to_string();
    let names = [stamp.clone()].into_iter().chain((2..).map(|copy| format!("{stamp}-{copy}")));
    names
        .map(|name| Path::new("runs").join(name))
        .find(|path| !path.exists())
        .expect("the names never run out")
}
