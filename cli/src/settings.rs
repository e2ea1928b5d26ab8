//! From flags and files to a run's settings.
//!
//! Later sources win: the defaults, the run's own `config.toml`, `--config`, `--set`, and the other flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;
use outply_learner::{Config, Method};
use outply_model::DeviceChoice;
use outply_store::Run;
use serde::Deserialize;
use toml::de::{DeTable, Deserializer};
use toml::{Table, Value};

use crate::failure::{Blame, bad_input, bad_usage};

const DEFAULT_MINUTES: f64 = 10.0;
const MAX_FILE: u64 = 1 << 20;
/// The table that only `outply cluster` reads.
const CLUSTER: &str = "cluster";
/// What `--config` takes in place of a file.
const RECIPES: [(&str, &str); 4] = [
    ("laptop", include_str!("../../configs/laptop.toml")),
    ("hour", include_str!("../../configs/hour.toml")),
    ("gpu", include_str!("../../configs/gpu.toml")),
    ("cluster", include_str!("../../configs/cluster.toml")),
];
/// The settings that name a file.
const PATHS: [(&str, &str); 6] = [
    ("play", "positions"),
    ("scoring", "reward_model"),
    ("data", "games"),
    ("data", "pairs"),
    ("evaluation", "book"),
    ("evaluation", "puzzles"),
];

/// The flags that every training command takes.
#[derive(clap::Args, Clone, Default)]
pub struct TrainingArgs {
    /// The run directory. If it holds a run, that run resumes [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub run: Option<PathBuf>,
    /// A TOML file of settings, or a recipe: laptop, hour, gpu or cluster
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// One setting, such as grpo.beta=0.05; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Begin from this checkpoint, which is then the reference; `train` skips its warm start
    #[arg(long, value_name = "CHECKPOINT")]
    pub init: Option<String>,
    /// The run's total time, all phases included [default: 10]
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    pub minutes: Option<f64>,
    /// The run's total of optimiser steps
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    pub steps: Option<i64>,
    /// Seeds the weights, the games and the openings
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(i64).range(0..))]
    pub seed: Option<i64>,
    /// Where the learner computes: auto, cpu, cuda or cuda:N
    #[arg(long)]
    pub device: Option<DeviceChoice>,
    /// A PGN or EPD file that training games start from [default: generated openings]
    #[arg(long, value_name = "FILE")]
    pub positions: Option<PathBuf>,
    /// A PGN or EPD file of openings for evaluation [default: generated openings]
    #[arg(long, value_name = "FILE")]
    pub book: Option<PathBuf>,
    /// Print what would be done, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

/// The flags of commands that read settings and train nothing.
#[derive(clap::Args, Clone, Default)]
pub struct ConfigArgs {
    /// A TOML file of settings
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// One setting, such as reward.mate=2; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl ConfigArgs {
    pub fn resolve(self) -> anyhow::Result<Config> {
        let training =
            TrainingArgs { config: self.config, set: self.set, ..TrainingArgs::default() };
        Ok(training.resolve()?.config)
    }
}

pub struct Settings {
    pub run: PathBuf,
    pub config: Config,
    pub cluster: Table,
    /// Whether the run already has a checkpoint.
    pub resumes: bool,
}

impl TrainingArgs {
    pub fn resolve(&self) -> anyhow::Result<Settings> {
        let run = self.run.clone().unwrap_or_else(new_run_directory);
        let (mut table, mut resumes) = (Table::new(), false);
        if let Ok(existing) = Run::open(&run) {
            table = read_file(&existing.config_path(), true)?;
            resumes = !existing.list()?.entries.is_empty();
            keep_first_release_defaults(&mut table);
        }
        let began_as = method(&table);
        let began_from = table.get("init").cloned();
        if let Some(path) = &self.config {
            overlay(&mut table, read_file(path, false)?);
        }
        let mut given = Table::new();
        for setting in &self.set {
            merge(&mut given, read_setting(setting)?);
        }
        overlay(&mut table, given);
        overlay(&mut table, self.flags()?);
        if resumes && table.get("init") != began_from.as_ref() {
            return Err(bad_usage(format!(
                "{} has already begun, and not from this --init; leave the flag out to resume it, or \
                 choose a new --run",
                run.display()
            )));
        }
        if resumes && method(&table) != began_as {
            return Err(bad_usage(format!(
                "{run} was begun by `outply {}`, and only that can resume it; to go on \
                 from its result, choose a new --run and give --init {run}@latest",
                began_as.command(),
                run = run.display()
            )));
        }
        let cluster = table
            .remove(CLUSTER)
            .map(Table::deserialize)
            .transpose()
            .context(CLUSTER)
            .map_err(bad_input)?;
        let mut config = Config::deserialize(table).map_err(bad_input)?;
        if config.steps.is_none() {
            config.minutes.get_or_insert(DEFAULT_MINUTES);
        }
        config.check().map_err(Blame::blame)?;
        Ok(Settings { run, config, cluster: cluster.unwrap_or_default(), resumes })
    }

    /// Adds a setting that beats the user's own.
    pub fn set(&mut self, key: &str, value: impl serde::Serialize) -> anyhow::Result<()> {
        let value = Value::try_from(value).with_context(|| key.to_string()).map_err(bad_input)?;
        self.set.push(format!("{key}={value}"));
        Ok(())
    }

    fn flags(&self) -> anyhow::Result<Table> {
        let mut table = Table::new();
        let plain = [
            ("init", self.init.clone().map(Value::from)),
            ("minutes", self.minutes.map(Value::from)),
            ("steps", self.steps.map(Value::from)),
            ("seed", self.seed.map(Value::from)),
            ("device", self.device.map(|device| device.to_string().into())),
            ("play.positions", self.positions.as_ref().map(Value::try_from).transpose()?),
            ("evaluation.book", self.book.as_ref().map(Value::try_from).transpose()?),
        ];
        for (key, value) in plain {
            merge(&mut table, value.map_or_else(Table::new, |value| nested(key, value)));
        }
        anchor(&mut table, Path::new(""))?;
        Ok(table)
    }

    /// The same flags, for another process.
    pub fn to_arguments(&self, run: &Path) -> Vec<OsString> {
        let text = |value: Option<String>| value.map(OsString::from);
        let flags = [
            ("run", Some(run.into())),
            ("config", self.config.clone().map(Into::into)),
            ("init", text(self.init.clone())),
            ("minutes", text(self.minutes.map(|value| value.to_string()))),
            ("steps", text(self.steps.map(|value| value.to_string()))),
            ("seed", text(self.seed.map(|value| value.to_string()))),
            ("device", text(self.device.map(|value| value.to_string()))),
            ("positions", self.positions.clone().map(Into::into)),
            ("book", self.book.clone().map(Into::into)),
        ];
        let settings = self.set.iter().map(|setting| ("set", Some(setting.into())));
        flags
            .into_iter()
            .chain(settings)
            .filter_map(|(name, value)| Some(flag(name, value?)))
            .collect()
    }
}

/// `--name=value`, which stays one flag whatever the value begins with.
pub fn flag(name: &str, value: impl Into<OsString>) -> OsString {
    OsString::from_iter([format!("--{name}=").into(), value.into()])
}

fn method(table: &Table) -> Method {
    table.get("method").and_then(|name| name.clone().try_into().ok()).unwrap_or(Method::Grpo)
}

/// A run stores every setting that its release had. Those it lacks get the values that it ran with.
fn keep_first_release_defaults(stored: &mut Table) {
    let mut table = Config::first_release_defaults();
    merge(&mut table, std::mem::take(stored));
    *stored = table;
}

fn new_run_directory() -> PathBuf {
    let stamp = jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S").to_string();
    let names = [stamp.clone()].into_iter().chain((2..).map(|copy| format!("{stamp}-{copy}")));
    names
        .map(|name| Path::new("runs").join(name))
        .find(|path| !path.exists())
        .expect("the names never run out")
}

fn read_file(path: &Path, is_stored: bool) -> anyhow::Result<Table> {
    if let Some((_, recipe)) =
        RECIPES.iter().find(|(name, _)| path == Path::new(name) && !path.is_file())
    {
        return Ok(recipe.parse()?);
    }
    let read = || {
        anyhow::ensure!(
            path.metadata()?.len() <= MAX_FILE,
            "it is over the limit of 1 MiB for settings"
        );
        let text = std::fs::read_to_string(path)?;
        let mut table: Table = text.parse()?;
        anyhow::ensure!(
            !is_stored || table.contains_key("format"),
            "it is not a run's; choose another --run"
        );
        // Reading the text itself once lets an error show its line.
        let mut spanned = DeTable::parse(&text)?;
        spanned.get_mut().remove(CLUSTER);
        Config::deserialize(Deserializer::from(spanned)).map_err(|mut error| {
            error.set_input(Some(&text));
            error
        })?;
        anchor(&mut table, path.parent().unwrap_or(path))?;
        Ok(table)
    };
    read().with_context(|| path.display().to_string()).map_err(bad_input)
}

/// A value that is not TOML is taken as text, so `model.size=small` needs no quotes.
fn read_setting(setting: &str) -> anyhow::Result<Table> {
    let read = || {
        let (key, text) =
            setting.split_once('=').context("write KEY=VALUE, such as grpo.beta=0.05")?;
        let mut table =
            nested(key.trim(), text.trim().parse().unwrap_or_else(|_| Value::from(text.trim())));
        if !table.contains_key(CLUSTER) {
            Config::deserialize(table.clone())
                .map_err(|error| anyhow::anyhow!("{}", error.message()))?;
        }
        anchor(&mut table, Path::new(""))?;
        anyhow::Ok(table)
    };
    read().with_context(|| format!("--set {setting}")).map_err(bad_input)
}

fn nested(key: &str, value: Value) -> Table {
    match key.split_once('.') {
        Some((outer, inner)) => Table::from_iter([(outer.into(), nested(inner, value).into())]),
        None => Table::from_iter([(key.into(), value)]),
    }
}

/// Makes the paths absolute, so that a run resumes from any directory.
fn anchor(table: &mut Table, base: &Path) -> anyhow::Result<()> {
    let fix = |value: Option<&mut Value>| {
        let values = match value {
            Some(Value::Array(several)) => &mut several[..],
            one => one.map(std::slice::from_mut).unwrap_or_default(),
        };
        for value in values {
            if let Value::String(path) = value
                && !path.contains("://")
            {
                *path = std::path::absolute(base.join(&path))?.to_string_lossy().into_owned();
            }
        }
        anyhow::Ok(())
    };
    for (section, key) in PATHS {
        fix(table.get_mut(section).and_then(|section| section.get_mut(key)))?;
    }
    fix(table.get_mut("init"))
}

/// A source that gives minutes or steps replaces the whole budget.
fn overlay(table: &mut Table, above: Table) {
    if above.contains_key("minutes") || above.contains_key("steps") {
        table.retain(|key, _| key != "minutes" && key != "steps");
    }
    merge(table, above);
}

fn merge(table: &mut Table, above: Table) {
    for (key, value) in above {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(above)) => merge(inner, above),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}
