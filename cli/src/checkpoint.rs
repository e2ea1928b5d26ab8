//! Finding the run or the model that an argument names.

use std::path::Path;

use anyhow::Context;
use outply_mirror::Mirror;
use outply_model::{Compute, DeviceChoice, ModelInfo, Policy, Precision};
use outply_proto::Remote;
use outply_store::{CheckpointDir, Entry, Run, Selector};

use crate::access::ClientArgs;
use crate::failure::{Blame, bad_input, bad_usage};
use crate::terminal;

/// A checked model file.
pub struct Loaded {
    pub bytes: Vec<u8>,
    pub info: ModelInfo,
    pub sha256: String,
    /// What its run knows of it. A lone file has none.
    pub entry: Option<Entry>,
}

impl Loaded {
    /// The model, ready to play. `name` is what the user called it.
    pub fn policy(&self, name: &str, device: DeviceChoice) -> anyhow::Result<Policy> {
        let compute = Compute::select(device, Precision::Auto).map_err(bad_input)?;
        outply_model::use_threads(1);
        Policy::from_safetensors(&self.bytes, compute).context(name.to_string()).map_err(bad_input)
    }
}

/// Where a run's checkpoints are.
pub enum Source {
    Directory(Run),
    Learner(Box<Remote>),
    Mirror(Mirror),
}

impl Source {
    pub fn open(name: &str, client: &ClientArgs) -> anyhow::Result<Self> {
        Ok(match name.split_once("://") {
            Some(("s3", _)) => Self::Mirror(Mirror::new(name).map_err(Blame::blame)?),
            Some(_) => Self::Learner(Box::new(client.remote(name, Default::default())?)),
            None => Self::Directory(Run::open(Path::new(name)).map_err(bad_input)?),
        })
    }

    /// Oldest first. Damaged checkpoints are named and left out.
    pub fn entries(&self) -> anyhow::Result<Vec<Entry>> {
        match self {
            Self::Directory(run) => {
                let listing = run.list().map_err(bad_input)?;
                for (step, error) in listing.damaged {
                    tracing::warn!("checkpoint {step} is left out: {error}");
                }
                Ok(listing.entries)
            }
            Self::Learner(remote) => {
                let listed = remote.list().map_err(|status| remote.explain(&status))?;
                let entries = listed.iter().map(|each| serde_json::from_str(&each.json));
                entries
                    .collect::<Result<_, _>>()
                    .context("the learner's list is unreadable; upgrade outply")
            }
            Self::Mirror(mirror) => mirror.entries().map_err(Blame::blame),
        }
    }

    fn model(&self, entry: &Entry) -> anyhow::Result<Vec<u8>> {
        let bar = terminal::bar(entry.manifest.model.bytes, "[{bar:30}] {bytes} of {total_bytes}");
        let progress = |done, _| bar.set_position(done);
        let bytes = match self {
            Self::Directory(run) => {
                run.checkpoint(entry.step).model(&entry.manifest).map_err(bad_input)?
            }
            Self::Learner(remote) => {
                remote.fetch(entry.step, progress).map_err(|status| remote.explain(&status))?
            }
            Self::Mirror(mirror) => mirror.model(entry.step, progress)?,
        };
        anyhow::ensure!(
            outply_store::sha256(&bytes) == entry.sha256,
            "checkpoint {} does not match its SHA-256, so it is damaged; take another",
            entry.step
        );
        Ok(bytes)
    }
}

/// Loads a CHECKPOINT, with the token and certificate that the environment names.
pub fn load(name: &str) -> anyhow::Result<Loaded> {
    load_with(name, &ClientArgs::from_environment())
}

pub fn load_with(name: &str, client: &ClientArgs) -> anyhow::Result<Loaded> {
    let path = Path::new(name);
    let (bytes, entry) = match name.rsplit_once('@').filter(|_| !path.exists()) {
        Some((run, selector)) => {
            let source = Source::open(run, client)?;
            let selector: Selector = selector.parse().map_err(bad_input)?;
            let entry = selector
                .pick(&source.entries()?)
                .context(run.to_string())
                .map_err(bad_input)?
                .clone();
            (source.model(&entry)?, Some(entry))
        }
        None if name.contains("://") || Run::open(path).is_ok() => {
            return Err(bad_usage(format!(
                "{name} is a run; name one of its checkpoints: {name}@best, @latest, @reference or @STEP"
            )));
        }
        None if path.is_dir() => {
            let directory = CheckpointDir(path.into());
            let manifest = directory.manifest().map_err(bad_input)?;
            (
                directory.model(&manifest).map_err(bad_input)?,
                outply_store::catalog(&[manifest], &[]).pop(),
            )
        }
        None => {
            let hint = "give a .safetensors file, a checkpoint directory or RUN@best";
            (
                std::fs::read(path)
                    .map_err(|error| bad_usage(format!("cannot read {name}: {error}; {hint}")))?,
                None,
            )
        }
    };
    let info = ModelInfo::read(&bytes).context(name.to_string()).map_err(bad_input)?;
    Ok(Loaded { sha256: outply_store::sha256(&bytes), bytes, info, entry })
}
