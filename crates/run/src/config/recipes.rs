//! Recipes: plain files of settings that are built in.
//!
//! A run's defaults are the recipe of its design, and over that the recipe of its reward, unless the reward is
//! the usual one. The other recipes are whole runs, which `--config` names.

use std::path::Path;

use outply_model::Design;
use outply_reward::Variant;
use serde::Deserialize;
use toml::{Table, Value};

use crate::Error;
use crate::config::layers::{by_key, merge, nested};
use crate::config::typed::has_value;
use crate::config::{Config, Source};

macro_rules! recipe {
    ($name:literal) => {
        include_str!(concat!("../../../../configs/", $name, ".toml"))
    };
}

const RUNS: &[(&str, &str)] = &[
    ("default", recipe!("default")),
    ("minute", recipe!("minute")),
    ("hour", recipe!("hour")),
    ("plain", recipe!("plain")),
    ("grpo", recipe!("grpo")),
    ("dr-grpo", recipe!("dr-grpo")),
    ("dapo", recipe!("dapo")),
    ("rloo", recipe!("rloo")),
    ("gpu", recipe!("gpu")),
    ("cluster", recipe!("cluster")),
];
pub const OWN_REWARD: &str = recipe!("rewards/own");
pub const OUTCOME: &str = recipe!("rewards/outcome");
pub const REWARD_MODEL: &str = recipe!("rewards/model");

pub fn parsed(recipe: &str) -> Table {
    recipe.parse().expect("a recipe is TOML")
}

/// The recipe that `--config` means by this name, if it is no file's.
pub fn named(path: &Path) -> Option<Table> {
    let found = RUNS.iter().find(|(name, _)| path == Path::new(name) && !path.is_file());
    found.map(|(_, recipe)| parsed(recipe))
}

/// The default of every key, in a run that has these `settings`.
pub fn defaults(settings: &Table) -> Result<Table, Error> {
    let given = Config::deserialize(settings.clone()).map_err(Error::input)?;
    let design = given.layout().design;
    let mut all = Table::try_from(Config::default())?;
    merge(&mut all, parsed(design.recipe()));
    merge(&mut all, nested("model.design", design.to_string().into()));
    merge(&mut all, nested("model.version", design.version().into()));
    if given.scoring.reward_model.is_some() {
        merge(&mut all, parsed(REWARD_MODEL));
    }
    if given.reward.source == Source::Outcome {
        merge(&mut all, parsed(OUTCOME));
    }
    if given.reward.command.is_some() || given.grpo.reward != Variant::Sound {
        merge(&mut all, parsed(OWN_REWARD));
    }
    // This makes `0` and `0.0` the same value.
    Ok(Table::try_from(Config::deserialize(all).map_err(Error::input)?)?)
}

/// A run that resumes with another reward takes that reward's recipe, as a new run would, in those of its
/// `stored` settings that still have their defaults.
pub fn follow_reward(stored: &mut Table, given: &Table) -> Result<(), Error> {
    let mut wanted = stored.clone();
    merge(&mut wanted, given.clone());
    // A run keeps its network, whatever design a recipe names.
    wanted.extend(stored.get_key_value("model").map(|(key, model)| (key.clone(), model.clone())));
    let (before, kept) = (by_key(&defaults(stored)?), by_key(stored));
    let is_default = |(key, _): &(String, Value)| kept.get(key) == before.get(key);
    for (key, value) in by_key(&defaults(&wanted)?).into_iter().filter(is_default) {
        merge(stored, nested(&key, value));
    }
    Ok(())
}

impl Config {
    /// Settings that leave some keys out, completed with their defaults.
    pub fn complete(mut settings: Table) -> Result<Self, Error> {
        // A run always has a design and a version, so there `none` means the default.
        if let Some(Value::Table(model)) = settings.get_mut("model") {
            model.retain(|_, value| has_value(value));
        }
        let mut all = defaults(&settings)?;
        merge(&mut all, settings);
        all.try_into().map_err(Error::input)
    }

    /// The defaults of a run that has this design and this reward.
    pub fn defaults(&self) -> Result<Self, Error> {
        defaults(&Table::try_from(self)?)?.try_into().map_err(Error::input)
    }

    /// The defaults of a design.
    pub fn of_design(design: Design) -> Self {
        Self::complete(nested("model.design", design.to_string().into()))
            .expect("a recipe is valid")
    }
}
