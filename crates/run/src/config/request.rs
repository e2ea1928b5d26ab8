//! From flags and files to a run's settings.
//!
//! Later sources win: the defaults, the run's own `config.toml`, `--config`, `--set`, and the other flags.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use outply_model::Layout;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::Error;
use crate::config::effect::check_init;
use crate::config::layers::{
    CLUSTER, anchor_command, by_key, is_set, make_paths_absolute, merge, nested, overlay,
    read_file, read_setting,
};
use crate::config::model::DIMENSIONS;
use crate::config::stored::{completed, from_json, stored_settings};
use crate::config::{Config, Method, recipes};
use crate::store::Run;

const DEFAULT_MINUTES: f64 = 10.0;

/// The settings that a user has given, before they are laid over the defaults.
#[derive(Clone)]
pub struct Request {
    run: PathBuf,
    /// What a command has in place of the usual defaults.
    defaults: Table,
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

fn file_source(path: &Path) -> Result<(Origin, Table), Error> {
    Ok(match recipes::named(path) {
        Some(recipe) => (Origin::Recipe, recipe),
        None if path == Path::new("laptop") && !path.exists() => {
            return Err(Error::input(
                "`laptop` is the defaults, and no recipe; leave --config out",
            ));
        }
        None => (Origin::File, read_file(path, false)?),
    })
}

/// The user's sources, of which the later win.
struct Sources(Vec<(Origin, Table)>);

impl Sources {
    /// What those of this origin, and of the more particular ones, give together.
    fn from(&self, least: Origin) -> Table {
        let mut all = Table::new();
        let tables = self.0.iter().filter(|(origin, _)| *origin >= least);
        tables.for_each(|(_, table)| overlay(&mut all, table.clone()));
        all
    }

    /// Lays them over the settings that a run had `before`.
    fn over(&self, before: &Table) -> Result<Table, Error> {
        let (mut given, mut table) = (self.from(Origin::Recipe), before.clone());
        given.remove(CLUSTER);
        // With `init` or a class, the network is not a recipe's to choose.
        let [has_init, has_class] =
            ["init", "model.class"].map(|key| [&given, before].iter().any(|it| is_set(it, key)));
        if let Some(Value::Table(model)) = given.get_mut("model").filter(|_| has_init || has_class)
        {
            let own = by_key(&self.from(Origin::File));
            model.retain(|key, _| {
                let is_choice = DIMENSIONS.contains(&key) || has_class && key == "design";
                !is_choice || own.contains_key(&format!("model.{key}"))
            });
        }
        // A run may have stored its command as it was typed, and typing that again is no change.
        let mut anchored = before.clone();
        anchor_command(&mut anchored, Path::new(""));
        if let Some(Value::Table(reward)) = given.get_mut("reward") {
            let stored = anchored.get("reward").and_then(|reward| reward.get("command"));
            reward.retain(|key, value| key != "command" || Some(&*value) != stored);
        }
        if !table.is_empty() {
            recipes::follow_reward(&mut table, &given)?;
        }
        overlay(&mut table, given);
        Ok(table)
    }

    /// Refuses `[model]` settings that contradict the `network` of `init`.
    fn check_against(&self, network: Layout) -> Result<(), Error> {
        let mut asked = self.from(Origin::File);
        // A launcher that cannot read `init` guesses its design and version, and printed settings always
        // name a size. So in a file those ask for nothing.
        if let Some(Value::Table(model)) = asked.get_mut("model") {
            model.retain(|key, value| {
                !["design", "version"].contains(&key) && value.as_str() != Some("tiny")
            });
        }
        merge(&mut asked, self.from(Origin::CommandLine));
        check_init(&asked, network).map_err(Error::Input)
    }
}

/// A run and its checked settings.
#[derive(Clone)]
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
    /// What the user has given, without defaults, for a learner whose run cannot be read from here.
    pub given: Table,
}

impl Settings {
    /// The settings that another process has resolved, from their TOML.
    pub fn already_resolved(run: PathBuf, toml: &str) -> Result<Self, Error> {
        let (config, resumes) =
            (toml::from_str(toml).map_err(Error::input)?, has_checkpoint(&run)?);
        Ok(Self {
            run,
            config,
            cluster: Table::new(),
            resumes,
            is_design_unknown: false,
            chosen: Vec::new(),
            given: Table::new(),
        })
    }
}

impl Request {
    /// `--run`, `--config` and each `--set`. Without a `run`, it is a new one under `runs/`.
    pub fn new(run: Option<PathBuf>, file: Option<PathBuf>, set: Vec<String>) -> Self {
        let run = run.unwrap_or_else(new_run_directory);
        Self {
            run,
            defaults: Table::new(),
            file,
            set,
            flags: Table::new(),
            varied: Vec::new(),
            method: None,
            kept: Table::new(),
        }
    }

    /// Adds the value of a flag, if it was given. It beats every other source.
    pub fn flag(mut self, key: &str, value: Option<impl Serialize>) -> Result<Self, Error> {
        if let Some(value) = value {
            let value =
                Value::try_from(value).map_err(|why| Error::Input(format!("{key}: {why}")))?;
            merge(&mut self.flags, nested(key, value));
            make_paths_absolute(&mut self.flags, Path::new("")).map_err(Error::input)?;
        }
        Ok(self)
    }

    /// Gives a key another default.
    pub fn default(mut self, key: &str, value: impl Into<Value>) -> Self {
        merge(&mut self.defaults, nested(key, value.into()));
        self
    }

    /// Adds one value of a sweep's grid, which beats even the flags. The key `config` names a file.
    pub fn varied(mut self, key: &str, value: &str) -> Result<Self, Error> {
        self.varied.push(match key {
            // A stored sweep may have an arm of this name, which meant the defaults.
            "config" if value == "laptop" && !self.kept.is_empty() => {
                (Origin::Recipe, Table::new())
            }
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
    ) -> Result<Settings, Error> {
        let (stored, resumes) = (stored_settings(&self.run)?, has_checkpoint(&self.run)?);
        let (before, sources) =
            (if stored.is_empty() { &self.kept } else { &stored }, self.sources()?);
        let mut table = self.with_method(sources.over(before)?)?;
        if resumes {
            check_resume(&self.run, &stored, &table)?;
        }
        let given = Config::deserialize(table.clone()).map_err(Error::input)?;
        let network = match &given.init {
            Some(_) if resumes => Some(Config::complete(stored.clone())?.layout()),
            init => init.as_deref().and_then(layout_of),
        };
        if let Some(network) = network {
            sources.check_against(network)?;
            merge(&mut table, nested("model.design", network.design.to_string().into()));
        }
        let usual =
            [recipes::defaults(&table)?, Table::try_from(Config::default())?, before.clone()];
        let mut config = Config::complete(table)?;
        network.inspect(|&network| config.set_layout(network));
        if config.steps.is_none() {
            config.minutes.get_or_insert(DEFAULT_MINUTES);
        }
        config.check()?;
        config.class()?;
        if !resumes && self.kept.is_empty() {
            check_new(&given)?;
        }

        // Printed settings have every key, so in a file a recipe's value asks for nothing.
        let (usual, now) = (usual.map(|it| by_key(&it)), by_key(&Table::try_from(&config)?));
        let chosen = |origin, usual: &[_]| {
            let is_usual =
                |key: &String| usual.iter().any(|it: &BTreeMap<_, _>| it.get(key) == now.get(key));
            by_key(&sources.from(origin))
                .into_keys()
                .filter(|key| !is_usual(key))
                .collect::<Vec<_>>()
        };
        if by_key(&sources.from(Origin::CommandLine)).contains_key("model.size")
            && given.init.is_none()
        {
            config.check_dimension("size").map_err(Error::Input)?;
        }
        for key in chosen(Origin::CommandLine, &usual[1..]) {
            if let Some(why) = config.why_unused(&key) {
                return Err(Error::Input(format!(
                    "{key} would have no effect: {why}; leave it out"
                )));
            }
        }
        let cluster =
            sources.from(Origin::Recipe).remove(CLUSTER).map(Table::deserialize).transpose();
        Ok(Settings {
            cluster: cluster
                .map_err(|why| Error::Input(format!("{CLUSTER}: {why}")))?
                .unwrap_or_default(),
            is_design_unknown: given.init.is_some()
                && network.is_none()
                && given.model.design.is_none()
                && given.model.class.is_none(),
            chosen: chosen(Origin::File, &usual),
            given: self.with_method(sources.over(&Table::new())?)?,
            run: self.run,
            config,
            resumes,
        })
    }

    /// The settings of a command that trains nothing. It gets no design's recipe, with its shallower search,
    /// because that is tuned for training.
    pub fn resolve_without_training(self) -> Result<Config, Error> {
        let config =
            Config::deserialize(self.sources()?.over(&Table::new())?).map_err(Error::input)?;
        config.check_values().map_err(Error::Input)?;
        Ok(config)
    }

    /// The settings that a new run would have, for a command that starts none.
    pub fn resolve_as_for_training(self) -> Result<Config, Error> {
        let config = Config::complete(self.sources()?.over(&Table::new())?)?;
        config.check_values().map_err(Error::Input)?;
        Ok(config)
    }

    fn sources(&self) -> Result<Sources, Error> {
        let mut set = Table::new();
        for setting in &self.set {
            merge(&mut set, read_setting("--set", setting)?);
        }
        let file = self.file.as_deref().map(file_source).transpose()?;
        let words = [set, self.flags.clone()].map(|table| (Origin::CommandLine, table));
        let defaults = [(Origin::Recipe, self.defaults.clone())].into_iter();
        Ok(Sources(defaults.chain(file).chain(words).chain(self.varied.clone()).collect()))
    }

    fn with_method(&self, mut table: Table) -> Result<Table, Error> {
        let games = table.get("data").and_then(|data| data.get("games")?.as_array());
        let method = match self.method {
            Some(Method::WarmStart) if games.is_some_and(|files| !files.is_empty()) => {
                Method::Imitation
            }
            Some(method) => method,
            None => return Ok(table),
        };
        table.insert("method".into(), Value::try_from(method).map_err(Error::input)?);
        Ok(table)
    }
}

fn has_checkpoint(run: &Path) -> Result<bool, Error> {
    let Ok(run) = Run::open(run) else { return Ok(false) };
    Ok(!run.list()?.entries.is_empty())
}

/// Refuses to begin a run that its defaults would spoil.
fn check_new(given: &Config) -> Result<(), Error> {
    if given.init.is_some() {
        Ok(())
    } else if given.method == Method::Dpo {
        Err(Error::input(
            "DPO needs a trained reference; give --init CHECKPOINT, which `outply pretrain` makes",
        ))
    } else if !given.play.legal_mask && given.model.design.is_none() && given.model.class.is_none()
    {
        Err(Error::input(
            "without play.legal_mask the default design is too slow; add --set model.design=attention",
        ))
    } else {
        Ok(())
    }
}

/// A run that resumes keeps its first weights and its method. Any other setting may change.
fn check_resume(run: &Path, stored: &Table, wanted: &Table) -> Result<(), Error> {
    let method = |table: &Table| {
        table.get("method").and_then(|name| name.clone().try_into().ok()).unwrap_or(Method::Grpo)
    };
    let run = run.display();
    if wanted.get("init").filter(|_| is_set(wanted, "init")) != stored.get("init") {
        return Err(Error::Input(format!(
            "{run} has already begun, and not from this --init; leave the flag out to resume it, or \
             choose a new --run"
        )));
    }
    if method(wanted) != method(stored) {
        return Err(Error::Input(format!(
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
