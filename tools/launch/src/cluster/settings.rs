//! The `[cluster]` table. docs/cluster.md says what each key does.

use std::path::PathBuf;

use serde::Deserialize;

use crate::LaunchError;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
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

impl Default for ClusterSettings {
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

impl ClusterSettings {
    pub fn read(table: toml::Table) -> Result<Self, LaunchError> {
        let cluster = Self::deserialize(table)
            .map_err(|cause| LaunchError::Input(format!("in the [cluster] settings: {cause}")))?;
        let Self { actors, evaluators, learner_cpus, actor_cpus, evaluator_cpus, .. } = cluster;
        let keys = ["actors", "evaluators", "learner_cpus", "actor_cpus", "evaluator_cpus"];
        for (key, value) in
            keys.into_iter().zip([actors, evaluators, learner_cpus, actor_cpus, evaluator_cpus])
        {
            if !(1..=4096).contains(&value) {
                return Err(LaunchError::Input(format!(
                    "cluster.{key} is {value}; it must be from 1 to 4096"
                )));
            }
        }
        Ok(cluster)
    }

    /// One core of an actor runs its network.
    pub fn engines(&self) -> usize {
        (self.actor_cpus - 1).max(1)
    }
}
