//! `sweep.json`: what a sweep remembers apart from its runs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use outply_rating::MatchSummary;
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::Inputs;
use outply_run::store::{Run, StoreError, replace_file};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sweep::Grid;
use crate::sweep::grid::{difference, release_file};

pub const FILE: &str = "sweep.json";
const FORMAT: u32 = 1;

/// A checkpoint on a learning curve.
#[derive(Clone, Serialize, Deserialize)]
pub struct Milestone {
    pub step: u64,
    /// Of the run's budget.
    pub seconds: f64,
    pub sha256: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// The settings of each run, by its directory's name.
    runs: BTreeMap<String, Value>,
    /// The matches that the sweep itself has played, by their players and terms.
    pub matches: BTreeMap<String, MatchSummary>,
    /// The cores that each run was given.
    #[serde(default)]
    pub cores: BTreeMap<String, usize>,
    /// The checkpoints on each run's learning curve, from its reference to its last. Most are later removed.
    #[serde(default)]
    pub curves: BTreeMap<String, Vec<Milestone>>,
    /// The hash of the reference that the runs meet when no opponent is named.
    pub opponent: Option<String>,
    #[serde(skip)]
    path: PathBuf,
    /// Keeps any other sweep out of the folder, until this one ends in whatever way.
    #[serde(skip)]
    _lock: Option<File>,
}

impl Record {
    /// Adds the grid's runs. Seeds and values may be added to a sweep, but a run that has begun cannot change.
    /// A folder that holds something else is refused before anything is written to it.
    pub fn open(folder: &Path, grid: &Grid, loader: &Loader) -> Result<Self, Error> {
        read(folder)?;
        let lock = Some(lock(folder)?);
        let mut record =
            Self { path: folder.join(FILE), format: FORMAT, _lock: lock, ..read(folder)? };
        // A name such as `base@best` may come to mean other weights. Most runs share one, so each is read once.
        let mut hashes = BTreeMap::new();
        let mut hash = |name: &Option<String>| {
            let Some(name) = name.clone() else { return Ok::<_, Error>(None) };
            Ok(Some(match hashes.entry(name) {
                Entry::Occupied(read) => String::clone(read.get()),
                Entry::Vacant(unread) => {
                    let sha256 = loader.load(unread.key())?.sha256;
                    unread.insert(sha256).clone()
                }
            }))
        };
        // The runs of an arm differ only in their seed, so its files are hashed once.
        let mut inputs = BTreeMap::<usize, Inputs>::new();
        for run in &grid.runs {
            let mut config = run.settings.config.clone();
            config.init = hash(&config.init)?;
            if let Some(known) = inputs.get(&run.arm) {
                config.inputs = known.clone();
            } else {
                // On a cluster, only the learner may be able to read it.
                let second = config.second_network().map(|(_, name)| name.into());
                config.hash_inputs(hash(&second).unwrap_or_default());
                inputs.insert(run.arm, config.inputs.clone());
            }
            let wanted = serde_json::to_value(config).expect("settings are plain data");
            let before = record.runs.insert(run.name.clone(), wanted.clone());
            if let Some(key) = before
                .filter(|_| has_begun(&run.settings.run))
                .and_then(|before| difference(&before, &wanted))
            {
                return Err(Error::Input(format!(
                    "{} was begun with another {key}, and its runs would not compare; repeat the first \
                     command, with more values or --seeds if you like, or choose a new --run",
                    folder.display()
                )));
            }
        }
        record.save()?;
        Ok(record)
    }

    /// A setting whose file had other contents for a run, which has these `settings`, than when the sweep began.
    pub fn other_input(&self, run: &str, settings: &Value) -> Option<&String> {
        let is_other = |(key, hash): &(&String, &Value)| {
            settings["inputs"].get(key).is_some_and(|it| it != *hash)
        };
        Some(self.runs.get(run)?["inputs"].as_object()?.iter().find(is_other)?.0)
    }

    pub fn save(&self) -> Result<(), StoreError> {
        replace_file(&self.path, &serde_json::to_vec_pretty(self).expect("a record is plain data"))
    }
}

/// The settings that a sweep has kept for each run, by its directory's name. It keeps none until a run has begun.
pub fn kept_settings(folder: &Path) -> Result<BTreeMap<String, Value>, Error> {
    let runs = read(folder)?.runs;
    let is_under_way = runs.keys().any(|name| has_begun(&folder.join(name)));
    Ok(if is_under_way { runs } else { BTreeMap::new() })
}

fn lock(folder: &Path) -> Result<File, Error> {
    let unwritable = |cause| StoreError::Io { path: folder.into(), cause };
    let file = std::fs::create_dir_all(folder).and_then(|()| File::create(folder.join(".lock")));
    let file = file.map_err(unwritable)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(cause)) => Err(unwritable(cause).into()),
        Err(TryLockError::WouldBlock) => Err(Error::Input(format!(
            "another sweep is using {}; stop it, or choose another --run",
            folder.display()
        ))),
    }
}

fn has_begun(run: &Path) -> bool {
    Run::open(run).is_ok() || release_file(run).exists()
}

fn read(folder: &Path) -> Result<Record, Error> {
    let path = folder.join(FILE);
    let unusable = |why: String| Error::Input(format!("{}: {why}", path.display()));
    let file = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let is_own = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
            return match folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .find(|item| !is_own(&item.file_name()))
            {
                None => Ok(Record::default()),
                Some(_) => Err(Error::Input(format!(
                    "{} holds files, and no sweep; choose a new or empty --run",
                    folder.display()
                ))),
            };
        }
        file => file.map_err(|error| unusable(error.to_string()))?,
    };
    let damaged = |error| unusable(format!("{error}; restore it, or choose a new --run"));
    let value: Value = serde_json::from_slice(&file).map_err(damaged)?;
    if value["format"].as_u64() > Some(FORMAT.into()) {
        return Err(unusable(format!("it has format {}; upgrade outply", value["format"])));
    }
    Record::deserialize(value).map_err(damaged)
}
