//! Changing a run. One process at a time may.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::store::disk::{SCRAP, replace_file, sync_folder};
use crate::store::error::at;
use crate::store::layout::{
    CHECKPOINTS, DAMAGED, ENDPOINTS, EVALUATIONS, GAMES, IDENTITY, LOCK, MANIFEST, METRICS, MODEL,
    OPTIMIZER, SAVED,
};
use crate::store::records::{Identity, Saved};
use crate::store::tensorboard::Events;
use crate::store::{
    Endpoints, Evaluation, FORMAT, Listing, Manifest, Row, Run, Snapshot, StoreError, journal,
};

const LOCK_WAIT: Duration = Duration::from_millis(500);

/// The right to change a run. The system takes it back when the process ends, however it ends.
#[derive(Debug)]
pub struct Writer {
    run: Run,
    /// Begun by [`Self::recover`].
    events: Mutex<Option<Events>>,
    _lock: File,
}

impl Writer {
    /// Creates the directory if need be, and locks it.
    pub fn lock(root: &Path) -> Result<Self, StoreError> {
        fs::create_dir_all(root.join(CHECKPOINTS)).map_err(at(root))?;
        let path = root.join(LOCK);
        let lock = File::options().append(true).create(true).open(&path).map_err(at(&path))?;
        let began = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                // `Run::observe` holds the lock for an instant.
                Err(TryLockError::WouldBlock) if began.elapsed() < LOCK_WAIT => {
                    std::thread::sleep(LOCK_WAIT / 50)
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(StoreError::Other(format!(
                        "another learner is using {}; stop it, or choose another --run",
                        root.display()
                    )));
                }
                Err(TryLockError::Error(error)) => return Err(at(&path)(error)),
            }
        }
        // This dates the lock, which tells this writer's status from that of the one before.
        lock.set_len(0).map_err(at(&path))?;
        Ok(Self { run: Run { root: root.into() }, events: Mutex::default(), _lock: lock })
    }

    /// The run, to read.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Clears up after a kill, and returns the checkpoints that verify, oldest first.
    ///
    /// A damaged checkpoint is named and moved to `damaged/`. Metrics of steps after the last whole
    /// checkpoint are dropped, since those steps will be trained again.
    pub fn recover(&self) -> Result<Vec<Manifest>, StoreError> {
        let root = self.run.root();
        let Listing { entries, mut damaged, .. } = self.run.list()?;
        let mut whole = Vec::new();
        for manifest in entries.into_iter().map(|entry| entry.manifest) {
            let files = self.run.checkpoint(manifest.step);
            match files.model(&manifest).and_then(|_| files.optimizer(&manifest)) {
                Ok(_) => whole.push(manifest),
                Err(error @ StoreError::Damaged { .. }) => damaged.push((manifest.step, error)),
                Err(error) => return Err(error),
            }
        }
        if let Some(cause) = beyond_repair(&whole, &damaged) {
            return Err(StoreError::Other(format!(
                "{} cannot resume: {cause}; restore that checkpoint from a copy, or start a new run with --init",
                root.display()
            )));
        }
        for (step, error) in &damaged {
            self.set_aside(*step, error)?;
        }
        for folder in [root.to_path_buf(), root.join(CHECKPOINTS)] {
            sweep(&folder).map_err(at(&folder))?;
        }
        let last = whole.last().map_or(0, |manifest| manifest.step);
        let mut events = Events::replace(root)?;
        journal::trim(&root.join(METRICS), |row: Row| {
            Ok(row.step <= last && events.add_row(&row).map(|()| true)?)
        })?;
        journal::trim(&root.join(EVALUATIONS), |evaluation| {
            events.add_evaluation(&evaluation).map(|()| true)
        })?;
        journal::trim(&root.join(SAVED), |_: Saved| Ok(true))?;
        events.flush()?;
        *self.events.lock().expect("writing events does not panic") = Some(events);
        Ok(whole)
    }

    fn chart(
        &self,
        add: impl FnOnce(&mut Events) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let mut events = self.events.lock().expect("writing events does not panic");
        events.as_mut().map_or(Ok(()), |events| add(events).and_then(|()| events.flush()))
    }

    fn set_aside(&self, step: u64, error: &StoreError) -> Result<(), StoreError> {
        let folder = self.run.root().join(DAMAGED);
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let mut places = (1..).map(|copy| folder.join(format!("{step}.{copy}")));
        let place = places.find(|place| !place.exists()).expect("the names never run out");
        fs::rename(self.run.checkpoint(step).0, &place).map_err(at(&place))?;
        tracing::warn!("{error}; checkpoint {step} is left out, and kept in {}", place.display());
        Ok(())
    }

    /// Stores the resolved configuration, and gives the run an identity if it has none.
    pub fn write_config(&self, toml: &str) -> Result<(), StoreError> {
        if self.run.id().is_none() {
            let identity = Identity { format: FORMAT, id: hex::encode(rand::random::<[u8; 16]>()) };
            replace_file(&self.run.root().join(IDENTITY), &pretty(&identity))?;
        }
        replace_file(&self.run.config_path(), toml.as_bytes())
    }

    /// Says where the learner listens.
    pub fn announce(&self, endpoints: &Endpoints) -> Result<(), StoreError> {
        replace_file(&self.run.root().join(ENDPOINTS), &pretty(endpoints))
    }

    /// Stores a checkpoint. When this returns it is durable; until then it is not there at all.
    pub fn save(
        &self,
        manifest: &Manifest,
        model: &[u8],
        optimizer: &[u8],
    ) -> Result<(), StoreError> {
        let folder = self.run.root().join(CHECKPOINTS);
        let scrap = folder.join(format!("{SCRAP}{}", manifest.step));
        let place = self.run.checkpoint(manifest.step).0;
        let (step, sha256) = (manifest.step, manifest.model.sha256.clone());
        journal::append(&self.run.root().join(SAVED), &Saved { format: FORMAT, step, sha256 })?;
        let write = || {
            fs::create_dir(&scrap)?;
            for (name, bytes) in
                [(MODEL, model), (OPTIMIZER, optimizer), (MANIFEST, &pretty(manifest))]
            {
                let mut file = File::create(scrap.join(name))?;
                file.write_all(bytes)?;
                file.sync_all()?;
            }
            sync_folder(&scrap)?;
            fs::rename(&scrap, &place)?;
            sync_folder(&folder)
        };
        write().map_err(at(&place)).inspect_err(|_| drop(fs::remove_dir_all(&scrap)))
    }

    /// Replaces a stored checkpoint's manifest. Its model and optimiser files stay as they are.
    pub fn amend(&self, manifest: &Manifest) -> Result<(), StoreError> {
        replace_file(&self.run.checkpoint(manifest.step).0.join(MANIFEST), &pretty(manifest))
    }

    /// Removes a checkpoint, all at once as far as readers can tell.
    pub fn remove(&self, step: u64) -> Result<(), StoreError> {
        let place = self.run.checkpoint(step).0;
        let scrap = place.with_file_name(format!("{SCRAP}{step}"));
        if !place.exists() {
            return Ok(());
        }
        fs::rename(&place, &scrap).and_then(|()| fs::remove_dir_all(&scrap)).map_err(at(&place))
    }

    /// Adds a row of metrics.
    pub fn add_metrics(&self, row: &Row) -> Result<(), StoreError> {
        journal::append(&self.run.root().join(METRICS), row)?;
        self.chart(|events| events.add_row(row))
    }

    /// Adds an evaluation, durably: retention may act on it at once.
    pub fn add_evaluation(&self, evaluation: &Evaluation) -> Result<(), StoreError> {
        let path = self.run.root().join(EVALUATIONS);
        journal::append(&path, evaluation)?.sync_all().map_err(at(&path))?;
        self.chart(|events| events.add_evaluation(evaluation))
    }

    /// A place for a file that is not whole yet, which [`Self::recover`] clears.
    pub fn scratch_path(&self, name: &str) -> PathBuf {
        self.run.root().join(format!("{SCRAP}{name}"))
    }

    /// Stores the PGN of an evaluation's games, all at once.
    pub fn save_games(&self, name: &str, pgn: &[u8]) -> Result<(), StoreError> {
        let folder = self.run.root().join(GAMES);
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        replace_file(&folder.join(name), pgn)
    }

    /// Replaces a snapshot. It is not synced, since nothing depends on it.
    pub fn write_snapshot<T: Snapshot>(&self, snapshot: &T) -> Result<(), StoreError> {
        let path = self.run.root().join(T::FILE);
        let scrap = path.with_file_name(format!("{SCRAP}{}", T::FILE));
        fs::write(&scrap, pretty(snapshot))
            .and_then(|()| fs::rename(&scrap, &path))
            .map_err(at(&path))
    }

    /// Takes back [`Self::announce`].
    pub fn withdraw(&self) {
        let _ = fs::remove_file(self.run.root().join(ENDPOINTS));
    }
}

/// Why training cannot go on from the whole checkpoints, if it cannot.
fn beyond_repair(whole: &[Manifest], damaged: &[(u64, StoreError)]) -> Option<String> {
    let Some(last) = whole.last() else {
        return damaged
            .last()
            .map(|(_, error)| format!("{error}, and no other checkpoint is whole"));
    };
    let reference = last.progress.reference?;
    if whole.iter().any(|manifest| manifest.step == reference) {
        return None;
    }
    Some(match damaged.iter().find(|(step, _)| *step == reference) {
        Some((_, error)) => format!("{error}, and it is the reference"),
        None => format!("its reference, checkpoint {reference}, is missing"),
    })
}

fn sweep(folder: &Path) -> std::io::Result<()> {
    for item in fs::read_dir(folder)? {
        let item = item?;
        if item.file_name().to_string_lossy().starts_with(SCRAP) {
            let remove =
                if item.file_type()?.is_dir() { fs::remove_dir_all } else { fs::remove_file };
            remove(item.path())?;
        }
    }
    Ok(())
}

fn pretty(record: &impl serde::Serialize) -> Vec<u8> {
    let mut json = serde_json::to_vec_pretty(record).expect("a record is plain data");
    json.push(b'\n');
    json
}

#[cfg(test)]
mod tests;
