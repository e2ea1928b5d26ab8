//! The `[cluster]` table. docs/cluster.md says what each key does.

use std::path::PathBuf;

use anyhow::Context;
use serde::Deserialize;

use crate::failure::{bad_input, bad_usage};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    pub actors: usize,
    pub evaluators: usize,
    pub learner_gpus: usize,
    pub learner_cpus: usize,
    pub actor_cpus: usize,
    pub evaluator_cpus: usize,
    pub patience_seconds: u32,
    pub mirror: Option<String>,
    pub slurm: Slurm,
    pub kubernetes: Kubernetes,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            actors: 4,
            evaluators: 1,
            learner_gpus: 0,
            learner_cpus: 1,
            actor_cpus: 1,
            evaluator_cpus: 1,
            patience_seconds: 1800,
            mirror: None,
            slurm: Slurm::default(),
            kubernetes: Kubernetes::default(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slurm {
    pub learner_options: Vec<String>,
    pub worker_options: Vec<String>,
    pub host: Option<String>,
    pub engine: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kubernetes {
    pub namespace: Option<String>,
    pub context: Option<String>,
    pub values: toml::Table,
}

impl Layout {
    pub fn read(table: toml::Table) -> anyhow::Result<Self> {
        let layout =
            Self::deserialize(table).context("in the [cluster] settings").map_err(bad_input)?;
        let Self { actors, evaluators, learner_cpus, actor_cpus, evaluator_cpus, .. } = layout;
        let keys = ["actors", "evaluators", "learner_cpus", "actor_cpus", "evaluator_cpus"];
        for (key, value) in
            keys.into_iter().zip([actors, evaluators, learner_cpus, actor_cpus, evaluator_cpus])
        {
            if !(1..=4096).contains(&value) {
                return Err(bad_usage(format!(
                    "cluster.{key} is {value}; it must be from 1 to 4096"
                )));
            }
        }
        Ok(layout)
    }

    /// One core of an actor runs its network.
    pub fn engines(&self) -> usize {
        (self.actor_cpus - 1).max(1)
    }
}
