//! The `[cluster]` table. docs/cluster.md says what each key does.

use std::path::PathBuf;

use outply_model::DeviceChoice;
use outply_run::Error;
use outply_run::config::{Inference, Settings, as_typed};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    #[serde(deserialize_with = "as_typed")]
    pub actors: usize,
    #[serde(deserialize_with = "as_typed")]
    pub evaluators: usize,
    #[serde(deserialize_with = "as_typed")]
    pub learner_gpus: usize,
    #[serde(deserialize_with = "as_typed")]
    pub learner_cpus: usize,
    #[serde(deserialize_with = "as_typed")]
    pub actor_cpus: usize,
    #[serde(deserialize_with = "as_typed")]
    pub evaluator_cpus: usize,
    #[serde(deserialize_with = "as_typed")]
    pub patience_seconds: u32,
    #[serde(deserialize_with = "as_typed")]
    pub mirror: Option<String>,
    pub tls: bool,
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
            tls: false,
            slurm: Slurm::default(),
            kubernetes: Kubernetes::default(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slurm {
    #[serde(deserialize_with = "as_typed")]
    pub learner_options: Vec<String>,
    #[serde(deserialize_with = "as_typed")]
    pub worker_options: Vec<String>,
    #[serde(deserialize_with = "as_typed")]
    pub host: Option<String>,
    #[serde(deserialize_with = "as_typed")]
    pub engine: Option<PathBuf>,
    #[serde(deserialize_with = "as_typed")]
    pub prologue: Option<String>,
}

/// The last value that `options` give an option of `sbatch`, in any of its spellings.
pub fn sbatch_option<'a>(
    options: &'a [String],
    long: &str,
    short: Option<&str>,
) -> Option<&'a str> {
    let value = |(at, option): (usize, &'a String)| {
        if option == long || Some(&**option) == short {
            return options.get(at + 1).map(String::as_str);
        }
        let joined = option.strip_prefix(long).and_then(|rest| rest.strip_prefix('='));
        joined.or_else(|| option.strip_prefix(short?))
    };
    options.iter().enumerate().rev().find_map(value)
}

impl Slurm {
    /// Whether `learner_options` ask for a GPU themselves, as they must to name its type.
    pub fn reserves_gpu(&self) -> bool {
        let resources = sbatch_option(&self.learner_options, "--gres", None).unwrap_or_default();
        let is_gpus = |option: &String| option.starts_with("--gpus") || option.starts_with("-G");
        resources.split(',').any(|resource| resource.starts_with("gpu"))
            || self.learner_options.iter().any(is_gpus)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kubernetes {
    #[serde(deserialize_with = "as_typed")]
    pub namespace: Option<String>,
    #[serde(deserialize_with = "as_typed")]
    pub context: Option<String>,
    pub values: toml::Table,
}

impl Kubernetes {
    /// Whether the chart's own values ask for a GPU.
    pub fn reserves_gpu(&self) -> bool {
        let gpus = self.values.get("learner").and_then(|learner| learner.get("gpus")?.as_integer());
        gpus.is_some_and(|gpus| gpus > 0)
    }
}

impl ClusterSettings {
    pub fn read(table: toml::Table) -> Result<Self, Error> {
        let cluster = Self::deserialize(table)
            .map_err(|cause| Error::Input(format!("in the [cluster] settings: {cause}")))?;
        let Self { actors, evaluators, learner_cpus, actor_cpus, evaluator_cpus, .. } = cluster;
        let keys = ["actors", "evaluators", "learner_cpus", "actor_cpus", "evaluator_cpus"];
        for (key, value) in
            keys.into_iter().zip([actors, evaluators, learner_cpus, actor_cpus, evaluator_cpus])
        {
            if !(1..=4096).contains(&value) {
                return Err(Error::Input(format!(
                    "cluster.{key} is {value}; it must be from 1 to 4096"
                )));
            }
        }
        Ok(cluster)
    }

    /// Reserves a GPU if the learner is to use one, and has it use one that is reserved. On `auto`, a
    /// learner that could not use the card would spend its whole time on the CPU beside it.
    pub fn agree_on_gpu(&mut self, device: &mut DeviceChoice, is_reserved_by_hand: bool) {
        match *device {
            DeviceChoice::Auto if self.learner_gpus > 0 || is_reserved_by_hand => {
                *device = DeviceChoice::Cuda(0);
            }
            DeviceChoice::Auto => {}
            DeviceChoice::Cuda(_) => self.learner_gpus = self.learner_gpus.max(1),
            DeviceChoice::Cpu if self.learner_gpus > 0 => {
                tracing::warn!("the device is cpu, so no GPU is reserved; --device cuda uses one");
                self.learner_gpus = 0;
            }
            DeviceChoice::Cpu => {}
        }
        if self.learner_gpus > 1 {
            let gpus = self.learner_gpus;
            tracing::warn!("cluster.learner_gpus is {gpus}, but the learner uses only one GPU");
        }
    }

    /// One core of an actor runs its network.
    pub fn engines(&self) -> usize {
        (self.actor_cpus - 1).max(1)
    }
}

/// Whether `outply-worker` will do all that `outply` would: its networks are served, or need no libtorch.
pub fn suits_light_worker(Settings { config, is_design_unknown, .. }: &Settings) -> bool {
    let runs_them = config.layout().has_kernels() && config.second_network().is_none();
    config.inference() == Inference::Learner
        || !is_design_unknown && (runs_them || config.serves_every_actor())
}
