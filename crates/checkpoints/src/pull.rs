//! Copying a checkpoint to a file, with its model card.

use std::fmt;
use std::path::{Path, PathBuf};

use outply_store::{StoreError, replace_file};
use serde::Serialize;

use crate::{Card, CheckpointError, Loader};

/// What [`Loader::pull`] wrote.
#[derive(Serialize)]
pub struct Pulled {
    path: PathBuf,
    step: u64,
    sha256: String,
    card: PathBuf,
}

impl Loader {
    /// Writes the verified model to `path`, and its card beside it. Each file is replaced all at once.
    pub fn pull(&self, name: &str, path: PathBuf) -> Result<Pulled, CheckpointError> {
        let Some(file_name) = path.file_name().filter(|_| !path.is_dir()) else {
            return Err(CheckpointError::Input(format!(
                "--out {} is a directory; name a file, such as {}",
                path.display(),
                path.join("best.safetensors").display()
            )));
        };
        let checkpoint = self.load(name)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(folder).map_err(|cause| {
            CheckpointError::input(StoreError::Io { path: folder.into(), cause })
        })?;
        replace_file(&path, &checkpoint.bytes)?;
        let card = path.with_added_extension("md");
        replace_file(
            &card,
            Card::new(&checkpoint, &file_name.to_string_lossy()).to_string().as_bytes(),
        )?;
        Ok(Pulled { step: checkpoint.info.step, sha256: checkpoint.sha256, path, card })
    }
}

impl fmt::Display for Pulled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, step, sha256, card } = self;
        write!(
            f,
            "Wrote checkpoint {step} to {}, and its card to {}.\nSHA-256 {sha256}",
            path.display(),
            card.display()
        )
    }
}
