//! From a checkpoint's name to its model file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use outply_model::python::{Class, Instance};
use outply_model::{Compute, DeviceChoice, ModelInfo, Policy, Precision};
use outply_proto::Credentials;

use crate::Error;
use crate::checkpoints::selector::Selector;
use crate::checkpoints::source::Source;
use crate::store::{CheckpointDir, Entry, ModelRating, Run, catalog, sha256};

/// Is given a download's size in bytes, and returns what is to be told how many have arrived.
pub type Progress = fn(u64) -> Box<dyn Fn(u64)>;

/// A checked model file.
pub struct Checkpoint {
    /// What the user called it.
    pub name: String,
    /// The file.
    pub bytes: Vec<u8>,
    /// Its header.
    pub info: ModelInfo,
    /// Its hash.
    pub sha256: String,
    /// What its run knows of it. A lone file has no run.
    pub entry: Option<Entry>,
    /// Its directory, if that is on this machine.
    pub directory: Option<CheckpointDir>,
    /// Its rating and its dial, if they have been measured.
    pub rating: Option<ModelRating>,
    /// The licence that its card is to state.
    pub license: Option<String>,
}

impl Checkpoint {
    /// `bytes` must have been verified against `entry`, if there is one.
    fn new(name: &str, bytes: Vec<u8>, entry: Option<Entry>) -> Result<Self, Error> {
        let info =
            ModelInfo::read(&bytes).map_err(|cause| Error::Input(format!("{name}: {cause}")))?;
        let sha256 = entry.as_ref().map_or_else(|| sha256(&bytes), |entry| entry.sha256.clone());
        let rating = match &entry {
            Some(entry) => entry.rating.clone(),
            None => ModelRating::read(Path::new(name), &sha256),
        };
        Ok(Self {
            name: name.into(),
            bytes,
            info,
            sha256,
            entry,
            directory: None,
            rating,
            license: None,
        })
    }

    /// Its model file, if that is on this machine.
    pub fn path(&self) -> Option<PathBuf> {
        let lone = self.entry.is_none().then(|| PathBuf::from(&self.name));
        self.directory.as_ref().map(CheckpointDir::model_path).or(lone)
    }

    /// The model, ready to play on the calling thread. `classes` are those that `--model` names.
    pub fn policy(&self, device: DeviceChoice, classes: &[Class]) -> Result<Policy, Error> {
        let compute = Compute::select(device, Precision::Auto).map_err(Error::input)?;
        outply_model::use_threads(1);
        Policy::open(&self.bytes, compute, classes)
            .map_err(|cause| Error::Input(format!("{}: {cause}", self.name)))
    }

    /// The network of a checkpoint that may have adapters, which only a class can.
    pub(super) fn instance(&self, classes: &[Class]) -> Result<Arc<Instance>, Error> {
        match self.policy(DeviceChoice::Cpu, classes)? {
            Policy::Class(instance) => Ok(instance),
            Policy::BuiltIn(_) => Err(Error::Input(format!(
                "{} has a built-in design, and so no adapters",
                self.name
            ))),
        }
    }

    /// The same model, with its adapters added to the weights that they adapt.
    pub fn merged(self, classes: &[Class]) -> Result<Self, Error> {
        let bytes = self.instance(classes)?.to_safetensors(self.info.step, true)?;
        Ok(Self {
            entry: self.entry,
            rating: self.rating,
            license: self.license,
            ..Self::new(&self.name, bytes, None)?
        })
    }
}

/// Reads checkpoints, wherever they are.
pub struct Loader {
    credentials: Credentials,
    progress: Progress,
}

impl Loader {
    /// `credentials` are used only for a live learner.
    pub fn new(credentials: Credentials, progress: Progress) -> Self {
        Self { credentials, progress }
    }

    /// A run's checkpoints, oldest first.
    pub fn list(&self, run: &str) -> Result<Vec<Entry>, Error> {
        Source::open(run, &self.credentials)?.entries()
    }

    /// `name` is a model file, a checkpoint directory, or a name such as `RUN@best`.
    pub fn load(&self, name: &str) -> Result<Checkpoint, Error> {
        let path = Path::new(name);
        match name.rsplit_once('@').filter(|_| !path.exists()) {
            Some((run, selector)) => self.read_from_run(name, run, selector),
            None if name.contains("://") || Run::open(path).is_ok() => Err(Error::Input(format!(
                "{name} is a run; name one of its checkpoints: {name}@best, @latest, @reference or @STEP"
            ))),
            None if path.is_dir() => read_directory(name),
            None => Checkpoint::new(name, read_file(name)?, None),
        }
    }

    fn read_from_run(&self, name: &str, run: &str, selector: &str) -> Result<Checkpoint, Error> {
        let source = Source::open(run, &self.credentials)?;
        let (selector, entries) = (Selector::parse(selector)?, source.entries()?);
        let entry =
            selector.pick(&entries).map_err(|cause| Error::Input(format!("{run}: {cause}")))?;
        let bytes = source.model(entry, (self.progress)(entry.manifest.model.bytes))?;
        let directory = source.directory(entry.step);
        Ok(Checkpoint { directory, ..Checkpoint::new(name, bytes, Some(entry.clone()))? })
    }
}

fn read_directory(name: &str) -> Result<Checkpoint, Error> {
    let directory = CheckpointDir(name.into());
    let manifest = directory.manifest().map_err(Error::input)?;
    let bytes = directory.model(&manifest).map_err(Error::input)?;
    let mut entry = catalog(&[manifest], &[]).pop();
    entry.iter_mut().for_each(|entry| directory.add_reports(entry));
    Ok(Checkpoint { directory: Some(directory), ..Checkpoint::new(name, bytes, entry)? })
}

fn read_file(name: &str) -> Result<Vec<u8>, Error> {
    std::fs::read(name).map_err(|error| {
        Error::Input(format!(
            "cannot read {name}: {error}; give a .safetensors file, a checkpoint directory or RUN@best"
        ))
    })
}
