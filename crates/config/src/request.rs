//! From flags and files to a run's settings.
//!
//! Later sources win: the design's defaults, the run's own `config.toml`, `--config`, `--set`, and the
//! other flags.

use std::path::{Path, PathBuf};

use outply_model::{Design, Layout};
use outply_store::Run;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::design::DIMENSIONS;
use crate::effect::check_init;
use crate::layers::{
    CLUSTER, anchor_command, by_key, make_paths_absolute, merge, nested, overlay, read_file,
    read_setting, recipe,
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
    varied: Vec<(Origin, Table)>,
    method: Option<Method>,
    /// What a sweep has kept, which takes the place of a run's own `config.toml`.
    kept: Table,
}

/// What kind of source some settings are from. The more particular it is, the more of it must take effect.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Origin {
    Recipe,
    /// A user's file, which may serve several commands.
    File,
    CommandLine,
}

fn file_source(path: &Path) -> Result<(Origin, Table), RunError> {
    let origin = if recipe(path).is_some() { Origin::Recipe } else { Origin::File };
    Ok((origin, read_file(path, false)?))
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
    /// The keys to which the user has given a value that is neither a default nor the run's own.
    pub chosen: Vec<String>,
}

impl Settings {
    /// The settings that another process has resolved, from their TOML.
    pub fn already_resolved(run: PathBuf, toml: &str) -> Result<Self, RunError> {
        let (config, resumes) = (toml::from_str(toml).map_err(invalid)?, has_checkpoint(&run)?);
        Ok(Self {
            run,
            config,
            cluster: Table::new(),
            resumes,
            is_design_unknown: false,
            chosen: Vec::new(),
        })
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
                file_source(Path::new(unquoted.as_ref().and_then(Value::as_str).unwrap_or(value)))?
            }
            _ => (Origin::CommandLine, read_setting("--vary", &format!("{key}={value}"))?),
        });
        Ok(self)
    }

    /// Lays the user's sources over the settings that a sweep has kept for a run, and not over today's
    /// defaults. `init` and `seed` are left to the user.
    pub fn resuming(self, kept: serde_json::Value) -> Self {
        let mut kept = completed(from_json(kept).unwrap_or_default());
        kept.retain(|key, _| !["init", "seed", "inputs"].contains(&key));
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
        let (settings, of_command_line) = self.resolve_with(layout_of, Design::recipe)?;
        let unused = |key: &String| Some((key.clone(), settings.config.why_unused(key)?));
        match of_command_line.iter().find_map(unused) {
            Some((key, why)) => {
                Err(invalid(format!("{key} would have no effect: {why}; leave it out")))
            }
            None => Ok(settings),
        }
    }

    /// The settings of a command that trains nothing. It gets no recipe's defaults, such as a shallower
    /// search, because those are tuned for training.
    pub fn resolve_without_training(self) -> Result<Settings, RunError> {
        Ok(self.resolve_with(|_| None, |_| "")?.0)
    }

    /// Also returns those of [`Settings::chosen`] that are from the command line.
    fn resolve_with(
        self,
        layout_of: impl FnOnce(&str) -> Option<Layout>,
        recipe_of: fn(Design) -> &'static str,
    ) -> Result<(Settings, Vec<String>), RunError> {
        let (stored, resumes) = (stored_settings(&self.run)?, has_checkpoint(&self.run)?);
        let sources = self.sources()?;
        let asked = |least: Origin| {
            let mut all = Table::new();
            let tables = sources.iter().filter(|(origin, _)| *origin >= least);
            tables.for_each(|(_, table)| overlay(&mut all, table.clone()));
            all
        };
        let mut given = asked(Origin::Recipe);
        let cluster = given.remove(CLUSTER).map(Table::deserialize).transpose();
        let cluster = cluster.map_err(|why| invalid(format!("{CLUSTER}: {why}")))?;
        let before = if stored.is_empty() { &self.kept } else { &stored };
        let mut table = before.clone();
        // With `init`, the network is not a recipe's to size.
        if let (true, Some(Value::Table(model))) =
            (given.contains_key("init") || before.contains_key("init"), given.get_mut("model"))
        {
            let own = by_key(&asked(Origin::File));
            model.retain(|key, _| {
                !DIMENSIONS.contains(&key) || own.contains_key(&format!("model.{key}"))
            });
        }
        // Earlier releases stored the command as it was typed.
        let mut anchored = before.clone();
        anchor_command(&mut anchored, Path::new(""));
        if let Some(Value::Table(reward)) = given.get_mut("reward") {
            let stored = anchored.get("reward").and_then(|reward| reward.get("command"));
            reward.retain(|key, value| key != "command" || Some(&*value) != stored);
        }
        if !table.is_empty() {
            Config::follow_defaults(&mut table, &given).map_err(invalid)?;
        }
        overlay(&mut table, given);
        let mut table = self.with_method(table)?;
        if resumes {
            check_resume(&self.run, &stored, &table)?;
        }

        let init = table.get("init").and_then(Value::as_str).filter(|_| !resumes).map(layout_of);
        let names = |key| table.get("model").is_some_and(|model| model.get(key).is_some());
        let is_design_unknown = init == Some(None) && !names("design");
        let layout = match resumes && stored.contains_key("init") {
            true => Some(Config::deserialize(stored.clone()).map_err(invalid)?.layout()),
            false => init.flatten(),
        };
        if let Some(network) = layout {
            let mut of_user = asked(Origin::File);
            // A launcher that cannot read `init` guesses its design and version, and printed settings always
            // name a size. So in a file those ask for nothing.
            if let Some(Value::Table(model)) = of_user.get_mut("model") {
                model.retain(|key, value| {
                    !["design", "version"].contains(&key) && value.as_str() != Some("tiny")
                });
            }
            merge(&mut of_user, asked(Origin::CommandLine));
            check_init(&of_user, network).map_err(invalid)?;
        }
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

        let defaults =
            |recipe| Config::defaults_beside(&Table::new(), design, recipe).map_err(invalid);
        let usual =
            [defaults("")?, defaults(recipe_of(design))?, before.clone()].map(|it| by_key(&it));
        let now = by_key(&Table::try_from(&config).map_err(invalid)?);
        let chosen = |least| {
            let is_chosen = |key: &String| usual.iter().all(|each| each.get(key) != now.get(key));
            by_key(&asked(least)).into_keys().filter(is_chosen).collect::<Vec<_>>()
        };
        let (run, cluster) = (self.run.clone(), cluster.unwrap_or_default());
        let settings = Settings {
            run,
            config,
            cluster,
            resumes,
            is_design_unknown,
            chosen: chosen(Origin::File),
        };
        Ok((settings, chosen(Origin::CommandLine)))
    }

    /// The user's sources, of which the later win.
    fn sources(&self) -> Result<Vec<(Origin, Table)>, RunError> {
        let mut set = Table::new();
        for setting in &self.set {
            merge(&mut set, read_setting("--set", setting)?);
        }
        let file = self.file.as_deref().map(file_source).transpose()?;
        let words = [set, self.flags.clone()].map(|table| (Origin::CommandLine, table));
        Ok(file.into_iter().chain(words).chain(self.varied.clone()).collect())
    }

    fn with_method(&self, mut table: Table) -> Result<Table, RunError> {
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
