//! Reading a run, which is safe while its learner writes.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::store::disk::parse;
use crate::store::error::at;
use crate::store::records::{Identity, Saved};
use crate::store::{
    AnnotatedEntry, Endpoints, Entry, Evaluation, Fingerprint, GameSamples, GroupSamples, Manifest,
    Notes, Purpose, Row, Snapshot, Status, StoreError, journal,
};

pub(crate) const CONFIG: &str = "config.toml";
pub(crate) const IDENTITY: &str = "run.json";
pub(crate) const LOCK: &str = "learner.lock";
pub(crate) const DAMAGED: &str = "damaged";
pub(crate) const ENDPOINTS: &str = "endpoints.json";
pub(crate) const METRICS: &str = "metrics.jsonl";
pub(crate) const EVALUATIONS: &str = "evaluations.jsonl";
pub(crate) const SAVED: &str = "saved.jsonl";
pub(crate) const CHECKPOINTS: &str = "checkpoints";
pub(crate) const GAMES: &str = "games";
const WEAKNESSES: &str = "weaknesses.json";
pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const MODEL: &str = "model.safetensors";
pub(crate) const OPTIMIZER: &str = "optimizer.safetensors";

/// A run directory.
#[derive(Clone, Debug)]
pub struct Run {
    pub(crate) root: PathBuf,
}

/// A run's checkpoints.
pub struct Listing {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// The steps whose files are missing, cut short or unreadable, and why.
    pub damaged: Vec<(u64, StoreError)>,
}

impl Run {
    /// The run at `root`. One that has lost its `config.toml` is known by its checkpoints.
    pub fn open(root: &Path) -> Result<Self, StoreError> {
        let run = Self { root: root.into() };
        let has_manifest = |step: u64| run.checkpoint(step).0.join(MANIFEST).is_file();
        if run.config_path().is_file()
            || run.steps().is_ok_and(|all| all.into_iter().any(has_manifest))
        {
            return Ok(run);
        }
        Err(StoreError::NotARun(root.into()))
    }

    /// The run that keeps a file of its own at `path`, or would. Links must have been resolved.
    pub fn owning(path: &Path) -> Option<Self> {
        const FILES: [&str; 10] = [
            CONFIG,
            IDENTITY,
            LOCK,
            ENDPOINTS,
            METRICS,
            EVALUATIONS,
            SAVED,
            Status::FILE,
            GroupSamples::FILE,
            GameSamples::FILE,
        ];
        path.ancestors().skip(1).find_map(|root| {
            let inside: Vec<_> =
                path.strip_prefix(root).ok()?.iter().map(|it| it.to_str()).collect();
            let is_own = match inside[..] {
                [Some(name)] => FILES.contains(&name),
                [Some(CHECKPOINTS), Some(step), ..] => step.parse::<u64>().is_ok(),
                [Some(DAMAGED | GAMES | "scores" | "tensorboard" | "cluster"), ..] => true,
                _ => false,
            };
            Self::open(root).ok().filter(|_| is_own && root.join(CHECKPOINTS).is_dir())
        })
    }

    /// What tells it from every other run. A run of an earlier release gets one when it next resumes.
    pub fn id(&self) -> Option<String> {
        let path = self.root.join(IDENTITY);
        parse(&path, &std::fs::read(&path).ok()?).ok().map(|Identity { id, .. }| id)
    }

    /// Whether a process holds its lock. A learner does until it ends, however it ends.
    pub fn has_writer(&self) -> bool {
        File::open(self.root.join(LOCK))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whether a model with this hash is one of its checkpoints, or once was.
    pub fn has_saved(&self, sha256: &str) -> Result<bool, StoreError> {
        let saved = journal::read::<Saved>(&self.root.join(SAVED))?.into_iter().map(|it| it.sha256);
        // Earlier releases kept no such journal.
        let evaluated = self.evaluations()?.into_iter().map(|it| it.sha256);
        let kept =
            self.list()?.entries.into_iter().flat_map(|it| [Some(it.sha256), it.manifest.parent]);
        Ok(saved.chain(evaluated).chain(kept.flatten()).any(|own| own == sha256))
    }

    /// Its directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Its resolved configuration.
    pub fn config_path(&self) -> PathBuf {
        self.root.join(CONFIG)
    }

    /// Where its learner listens, or last listened if it was killed.
    pub fn endpoints(&self) -> Result<Endpoints, StoreError> {
        let path = self.root.join(ENDPOINTS);
        parse(&path, &std::fs::read(&path).map_err(at(&path))?)
    }

    /// Every evaluation, oldest first, also of checkpoints that have since been removed.
    pub fn evaluations(&self) -> Result<Vec<Evaluation>, StoreError> {
        journal::read(&self.root.join(EVALUATIONS))
    }

    /// The history of its metrics.
    pub fn metrics(&self) -> Result<Vec<Row>, StoreError> {
        journal::read(&self.root.join(METRICS))
    }

    /// The latest of something. `None` if there has been none, or a power cut lost it.
    pub fn snapshot<T: Snapshot>(&self) -> Option<T> {
        let path = self.root.join(T::FILE);
        parse(&path, &std::fs::read(&path).ok()?).ok()
    }

    /// The directory of the checkpoint at a step, which need not exist.
    pub fn checkpoint(&self, step: u64) -> CheckpointDir {
        CheckpointDir(self.root.join(CHECKPOINTS).join(step.to_string()))
    }

    /// Its checkpoints. Sizes are checked here, and hashes when a file is read.
    pub fn list(&self) -> Result<Listing, StoreError> {
        let (mut manifests, mut damaged) = (Vec::new(), Vec::new());
        for step in self.steps()? {
            let checkpoint = self.checkpoint(step);
            match checkpoint.manifest() {
                Ok(manifest) if manifest.step == step => manifests.push(manifest),
                Ok(Manifest { step: other, .. }) => {
                    let cause = format!("it holds the checkpoint of step {other}");
                    damaged.push((step, StoreError::Damaged { path: checkpoint.0, cause }));
                }
                Err(_) if !checkpoint.0.exists() => {} // Retention has just removed it.
                Err(error @ StoreError::Damaged { .. }) => damaged.push((step, error)),
                Err(error) => return Err(error),
            }
        }
        Ok(Listing { entries: crate::store::catalog(&manifests, &self.evaluations()?), damaged })
    }

    /// Adds the notes to entries of [`Self::list`].
    pub fn annotate(&self, entries: Vec<Entry>) -> Result<Vec<AnnotatedEntry>, StoreError> {
        let evaluations = self.evaluations()?;
        let settings = std::fs::read_to_string(self.config_path()).unwrap_or_default();
        let log =
            settings.parse::<toml::Table>().ok().and_then(|mut table| table.remove("changes"));
        let changes: Vec<serde_json::Value> =
            log.and_then(|log| log.try_into().ok()).unwrap_or_default();
        let annotate = |entry: Entry| {
            let is_shown = |each: &&Evaluation| {
                matches!(each.purpose, Purpose::Reference | Purpose::Final)
                    && each.concerns(&entry.manifest)
                    && each.summary() == entry.evaluation.as_ref()
            };
            let evaluation_purpose = evaluations.iter().rfind(is_shown).map(|each| each.purpose);
            let notes = Notes {
                evaluation_purpose,
                changes: changes.clone(),
                ..self.checkpoint(entry.step).notes()
            };
            AnnotatedEntry { entry, notes }
        };
        Ok(entries.into_iter().map(annotate).collect())
    }

    fn steps(&self) -> Result<Vec<u64>, StoreError> {
        let folder = self.root.join(CHECKPOINTS);
        let mut steps = Vec::new();
        let items = match std::fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(steps),
            items => items.map_err(at(&folder))?,
        };
        for item in items {
            let name = item.map_err(at(&folder))?.file_name();
            steps.extend(name.to_str().and_then(|name| name.parse::<u64>().ok()));
        }
        steps.sort_unstable();
        steps.dedup();
        Ok(steps)
    }
}

/// A checkpoint's directory, in a run or copied out of one.
#[derive(Clone, Debug)]
pub struct CheckpointDir(pub PathBuf);

impl CheckpointDir {
    /// Its manifest, if the model file beside it has the size stated.
    pub fn manifest(&self) -> Result<Manifest, StoreError> {
        let manifest: Manifest = parse(&self.0.join(MANIFEST), &self.read(MANIFEST)?)?;
        let path = self.0.join(MODEL);
        let (size, expected) =
            (path.metadata().map_err(missing(&path))?.len(), manifest.model.bytes);
        if size != expected {
            let cause = format!("it has {size} bytes, and its manifest says {expected}");
            return Err(StoreError::Damaged { path, cause });
        }
        Ok(manifest)
    }

    /// The model file, checked against the manifest.
    pub fn model(&self, manifest: &Manifest) -> Result<Vec<u8>, StoreError> {
        self.verified(MODEL, &manifest.model)
    }

    /// The optimiser's file, checked against the manifest.
    pub fn optimizer(&self, manifest: &Manifest) -> Result<Vec<u8>, StoreError> {
        self.verified(OPTIMIZER, &manifest.optimizer)
    }

    /// The notes that are kept beside its files.
    pub fn notes(&self) -> Notes {
        let weaknesses = self.read(WEAKNESSES).and_then(|file| parse(&self.0, &file));
        Notes { weaknesses: weaknesses.ok(), ..Notes::default() }
    }

    /// Keeps a report for its card. No learner reads or writes this file, so it needs no [`crate::store::Writer`].
    pub fn keep_weaknesses(&self, mut report: serde_json::Value) -> Result<(), StoreError> {
        report["format"] = crate::store::FORMAT.into();
        crate::store::replace_file(&self.0.join(WEAKNESSES), format!("{report:#}\n").as_bytes())
    }

    fn verified(&self, name: &str, expected: &Fingerprint) -> Result<Vec<u8>, StoreError> {
        let file = self.read(name)?;
        if Fingerprint::of(&file) != *expected {
            let cause = "it does not match the SHA-256 in its manifest".into();
            return Err(StoreError::Damaged { path: self.0.join(name), cause });
        }
        Ok(file)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, StoreError> {
        let path = self.0.join(name);
        std::fs::read(&path).map_err(missing(&path))
    }
}

/// A checkpoint appears whole, so a file that it lacks is damage.
fn missing(path: &Path) -> impl Fn(std::io::Error) -> StoreError {
    move |error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            StoreError::Damaged { path: path.into(), cause: "it is missing".into() }
        }
        _ => at(path)(error),
    }
}
