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

/// What the Hub reads from the top of a card.
const HUB_METADATA: &str = "---\nlibrary_name: outply\npipeline_tag: reinforcement-learning\ntags:\n- chess\n- outply\n---\n\n";
const HUB_MODEL: &str = "model.safetensors";

impl Loader {
    /// Writes a folder to upload to the Hugging Face Hub: the model, `config.json`, and the card as `README.md`.
    pub fn pull_for_hub(&self, name: &str, folder: PathBuf) -> Result<Pulled, CheckpointError> {
        let [path, config, card] =
            [HUB_MODEL, "config.json", "README.md"].map(|name| folder.join(name));
        let is_own =
            std::fs::read_to_string(&card).is_ok_and(|text| text.contains("library_name: outply"));
        if let Some(other) =
            [&path, &config, &card].into_iter().find(|file| !is_own && file.exists())
        {
            return Err(CheckpointError::Input(format!(
                "{} would be overwritten, and is not from an earlier pull; choose another --out",
                other.display()
            )));
        }
        let checkpoint = self.load(name)?;
        std::fs::create_dir_all(&folder)
            .map_err(|cause| CheckpointError::input(StoreError::Io { path: folder, cause }))?;
        replace_file(
            &card,
            format!("{HUB_METADATA}{}", Card::new(&checkpoint, HUB_MODEL)).as_bytes(),
        )?;
        replace_file(
            &config,
            &serde_json::to_vec_pretty(&checkpoint.info).expect("a header is plain data"),
        )?;
        replace_file(&path, &checkpoint.bytes)?;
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
