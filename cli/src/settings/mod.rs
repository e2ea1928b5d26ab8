//! From flags and files to a run's settings.
//!
//! Later sources win: the design's defaults, the run's own `config.toml`, `--config`, `--set`, and the other flags.

mod layers;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;
use outply_learner::{Config, Method};
use outply_model::{Design, DeviceChoice};
use outply_store::Run;
use serde::Deserialize;
use toml::{Table, Value};

use self::layers::{
    CLUSTER, anchor, keep_first_release_defaults, merge, nested, overlay, read_file, read_setting,
};
use crate::access::ClientArgs;
use crate::checkpoint;
use crate::failure::{Blame, bad_input, bad_usage};

const DEFAULT_MINUTES: f64 = 10.0;

/// The flags that every training command takes.
#[derive(clap::Args, Clone, Default)]
pub struct TrainingArgs {
    /// The run directory. If it holds a run, that run resumes [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub run: Option<PathBuf>,
    /// A TOML file of settings, or a recipe: minute, laptop, hour, plain, gpu or cluster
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
        // The sparse design's defaults are for training, such as its shallower search.
        Ok(training.resolve_as(&ClientArgs::from_environment(), |_| Design::Graph)?.config)
    }
}

pub struct Settings {
    pub run: PathBuf,
    pub config: Config,
    pub cluster: Table,
    /// Whether the run already has a checkpoint.
    pub resumes: bool,
    /// Whether `--init` could not be read from here, so that the defaults may be another design's.
    pub is_design_unknown: bool,
}

impl TrainingArgs {
    pub fn resolve(&self) -> anyhow::Result<Settings> {
        self.resolve_with(&ClientArgs::from_environment())
    }

    /// `client` reaches the checkpoint that `--init` names, whose design decides the defaults.
    pub fn resolve_with(&self, client: &ClientArgs) -> anyhow::Result<Settings> {
        self.resolve_as(client, Config::design_of)
    }

    fn resolve_as(
        &self,
        client: &ClientArgs,
        design_of: fn(&Table) -> Design,
    ) -> anyhow::Result<Settings> {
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
        // A checkpoint that cannot be read is reported when the run opens.
        let init = table.get("init").and_then(Value::as_str).filter(|_| !resumes);
        let init =
            init.map(|name| checkpoint::load_with(name, client).map(|loaded| loaded.info.layout()));
        let names_design = table.get("model").is_some_and(|model| model.get("design").is_some());
        let is_design_unknown = matches!(init, Some(Err(_))) && !names_design;
        let layout = init.and_then(Result::ok);
        let design = layout.map_or_else(|| design_of(&table), |layout| layout.design);
        let mut config = Config::complete(table, design).map_err(bad_input)?;
        layout.into_iter().for_each(|layout| config.set_layout(layout));
        if config.steps.is_none() {
            config.minutes.get_or_insert(DEFAULT_MINUTES);
        }
        config.check().map_err(Blame::blame)?;
        Ok(Settings {
            run,
            config,
            cluster: cluster.unwrap_or_default(),
            resumes,
            is_design_unknown,
        })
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

fn new_run_directory() -> PathBuf {
    let stamp = jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S").to_string();
    let names = [stamp.clone()].into_iter().chain((2..).map(|copy| format!("{stamp}-{copy}")));
    names
        .map(|name| Path::new("runs").join(name))
        .find(|path| !path.exists())
        .expect("the names never run out")
}
