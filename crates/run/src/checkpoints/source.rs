//! The three places that a run's checkpoints can be read from.

use std::path::Path;

use outply_proto::{Credentials, Remote};

use crate::Error;
use crate::mirror::Mirror;
use crate::store::{CheckpointDir, Entry, Run};

pub enum Source {
    Directory(Run),
    Learner(Box<Remote>),
    Mirror(Mirror),
}

impl Source {
    pub fn open(name: &str, credentials: &Credentials) -> Result<Self, Error> {
        Ok(match name.split_once("://") {
            Some(("s3", _)) => Self::Mirror(Mirror::new(name)?),
            Some(_) => Self::Learner(Box::new(credentials.remote(name, Default::default())?)),
            None => Self::Directory(Run::open(Path::new(name)).map_err(Error::input)?),
        })
    }

    /// Oldest first. Damaged checkpoints are named and left out.
    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        match self {
            Self::Directory(run) => {
                let listing = run.list().map_err(Error::input)?;
                for (step, error) in listing.damaged {
                    tracing::warn!("checkpoint {step} is left out: {error}");
                }
                Ok(listing.entries)
            }
            Self::Learner(remote) => {
                let listed = remote.list().map_err(|status| remote.explain(&status))?;
                let entries = listed.iter().map(|each| serde_json::from_str(&each.json));
                entries.collect::<Result<_, _>>().map_err(|cause| {
                    Error::Failed(format!(
                        "the learner's list is unreadable ({cause}); upgrade outply"
                    ))
                })
            }
            Self::Mirror(mirror) => mirror.entries(),
        }
    }

    /// Where a checkpoint is, if that is on this machine.
    pub fn directory(&self, step: u64) -> Option<CheckpointDir> {
        let Self::Directory(run) = self else { return None };
        Some(run.checkpoint(step))
    }

    /// The entry's model file, verified. `progress` is told how many bytes have arrived.
    pub fn model(&self, entry: &Entry, progress: impl Fn(u64)) -> Result<Vec<u8>, Error> {
        let bytes = match self {
            Self::Directory(run) => {
                return run.checkpoint(entry.step).model(&entry.manifest).map_err(Error::input);
            }
            Self::Learner(remote) => remote
                .fetch(entry.step, |done, _| progress(done))
                .map_err(|status| remote.explain(&status))?,
            Self::Mirror(mirror) => mirror.model(entry.step, progress)?,
        };
        if crate::store::sha256(&bytes) != entry.sha256 {
            return Err(Error::Failed(format!(
                "checkpoint {} does not match its SHA-256, so it is damaged; take another",
                entry.step
            )));
        }
        Ok(bytes)
    }
}
