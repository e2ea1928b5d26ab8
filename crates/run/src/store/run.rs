//! Reading a run, which is safe while its learner writes.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::store::disk::read_json;
use crate::store::error::at;
use crate::store::layout::{
    CHECKPOINTS, CONFIG, DAMAGED, ENDPOINTS, EVALUATIONS, GAMES, IDENTITY, LOCK, MANIFEST, METRICS,
    SAVED, TENSORBOARD,
};
use crate::store::records::{Identity, Saved};
use crate::store::{
    CheckpointDir, Endpoints, Entry, Evaluation, GameSamples, GroupSamples, Manifest, Snapshot,
    Status, StoreError, catalog, journal,
};

/// A run directory.
#[derive(Clone, Debug)]
pub struct Run {
    pub(crate) root: PathBuf,
}

/// A run's checkpoints.
pub struct Listing {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// The evaluations that the entries were made from: [`Run::evaluations`].
    pub evaluations: Vec<Evaluation>,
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
        Err(StoreError::Other(format!(
            "{} is not a run directory: it has no config.toml; give the --run of a training",
            root.display()
        )))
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
                [Some(DAMAGED | GAMES | TENSORBOARD | "scores" | "cluster"), ..] => true,
                _ => false,
            };
            Self::open(root).ok().filter(|_| is_own && root.join(CHECKPOINTS).is_dir())
        })
    }

    /// What tells it from every other run. A run of an earlier release gets one when it next resumes.
    pub fn id(&self) -> Option<String> {
        read_json(&self.root.join(IDENTITY)).ok().map(|Identity { id, .. }| id)
    }

    /// Whether a model with this hash is one of its checkpoints, or once was.
    pub(crate) fn has_saved(&self, sha256: &str) -> Result<bool, StoreError> {
        if journal::read::<Saved>(&self.root.join(SAVED))?.iter().any(|it| it.sha256 == sha256) {
            return Ok(true);
        }
        // Earlier releases kept no such journal.
        let Listing { entries, evaluations, .. } = self.list()?;
        let evaluated = evaluations.into_iter().map(|it| it.sha256);
        let kept = entries.into_iter().flat_map(|it| [Some(it.sha256), it.manifest.parent]);
        Ok(evaluated.chain(kept.flatten()).any(|own| own == sha256))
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
        read_json(&self.root.join(ENDPOINTS))
    }

    /// Every evaluation, oldest first, also of checkpoints that have since been removed.
    pub fn evaluations(&self) -> Result<Vec<Evaluation>, StoreError> {
        journal::read(&self.root.join(EVALUATIONS))
    }

    /// The latest of something. `None` if there has been none, or a power cut lost it.
    pub fn snapshot<T: Snapshot>(&self) -> Option<T> {
        read_json(&self.root.join(T::FILE)).ok()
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
        let (evaluations, changes) = (self.evaluations()?, self.changes().unwrap_or_default());
        let mut entries = catalog(&manifests, &evaluations);
        for entry in &mut entries {
            self.checkpoint(entry.step).add_reports(entry);
            entry.changes = changes.clone();
        }
        Ok(Listing { entries, evaluations, damaged })
    }

    /// The log of changed settings, if its configuration can be read and has one.
    fn changes(&self) -> Option<Vec<serde_json::Value>> {
        let mut settings: toml::Table =
            std::fs::read_to_string(self.config_path()).ok()?.parse().ok()?;
        settings.remove("changes")?.try_into().ok()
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
