//! Copying a checkpoint to a file, with its model card.

use std::fmt;
use std::path::{Path, PathBuf};

use outply_model::python::Class;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::Error;
use crate::checkpoints::{Card, Checkpoint};
use crate::store::{StoreError, replace_file, sha256};

/// Begins a card's last line, which holds the hash of all before it and so shows whether it has been edited.
const SEAL: &str = "\n<!-- outply card ";

/// What the Hub reads from the top of a card, before the licence.
const HUB_METADATA: &str =
    "library_name: outply\npipeline_tag: reinforcement-learning\ntags:\n- chess\n- outply";
const HUB_MODEL: &str = "model.safetensors";

fn sealed(card: &str) -> String {
    format!("{card}{SEAL}{} -->\n", sha256(card.as_bytes()))
}

/// Whether there is a file that is not a card just as a pull wrote it.
fn is_edited(path: &Path) -> bool {
    let is_intact =
        |text: String| text.rsplit_once(SEAL).is_some_and(|(card, _)| sealed(card) == text);
    path.exists() && !std::fs::read_to_string(path).is_ok_and(is_intact)
}

/// What [`Checkpoint::pull`] wrote.
#[derive(Serialize)]
pub struct Pulled {
    path: PathBuf,
    step: u64,
    sha256: String,
    card: PathBuf,
}

impl Checkpoint {
    /// Writes the model to `path`, and its card beside it. Each file is replaced all at once,
    /// and a card that has been edited is first renamed.
    pub fn pull(self, path: PathBuf) -> Result<Pulled, Error> {
        let Some(file_name) = path.file_name().filter(|_| !path.is_dir()) else {
            return Err(Error::Input(format!(
                "--out {} is a directory; name a file, such as {}",
                path.display(),
                path.join("best.safetensors").display()
            )));
        };
        let folder = path.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::input(StoreError::Io { path: folder.into(), cause }))?;
        let card = path.with_added_extension("md");
        if is_edited(&card) {
            let mut names = (1..).map(|copy| card.with_added_extension(copy.to_string()));
            let kept = names.find(|name| !name.exists()).expect("the names never run out");
            std::fs::rename(&card, &kept)
                .map_err(|cause| StoreError::Io { path: card.clone(), cause })?;
            tracing::warn!(
                "{} may have been edited, so it is kept as {}",
                card.display(),
                kept.display()
            );
        }
        self.write(&path, &self.bytes)?;
        let text = Card { checkpoint: &self, name: &file_name.to_string_lossy() }.to_string();
        replace_file(&card, sealed(&text).as_bytes())?;
        Ok(Pulled { step: self.info.step, sha256: self.sha256, path, card })
    }

    /// Writes a folder to upload to the Hugging Face Hub: the model, `config.json`, and the card as `README.md`.
    pub fn pull_for_hub(self, folder: PathBuf) -> Result<Pulled, Error> {
        let card = Card { checkpoint: &self, name: HUB_MODEL }.to_string();
        self.write_folder(
            folder,
            (HUB_MODEL, &self.bytes),
            ("config.json", json!(self.info)),
            &card,
        )
    }

    /// Writes its adapters alone, as a folder that `peft` loads.
    pub fn pull_adapter(self, folder: PathBuf, classes: &[Class]) -> Result<Pulled, Error> {
        let (config, tensors) = self.instance(classes)?.adapter()?;
        let card = Card { checkpoint: &self, name: HUB_MODEL };
        let card = format!(
            "This folder has only the adapters of the policy below. `peft.PeftModel.from_pretrained` lays \
             them over the checkpoint that its run began from.\n\n{card}"
        );
        self.write_folder(
            folder,
            ("adapter_model.safetensors", &tensors),
            ("adapter_config.json", config),
            &card,
        )
    }

    /// Its rating goes along with a whole model, for `outply uci` to find.
    fn write(&self, path: &Path, tensors: &[u8]) -> Result<(), StoreError> {
        replace_file(path, tensors)?;
        let rating = self.rating.as_ref().filter(|_| tensors == self.bytes);
        rating.map_or(Ok(()), |rating| rating.write(path, &self.sha256))
    }

    fn write_folder(
        &self,
        folder: PathBuf,
        (model, tensors): (&str, &[u8]),
        (config, keys): (&str, Value),
        text: &str,
    ) -> Result<Pulled, Error> {
        let [path, config, card] = [model, config, "README.md"].map(|name| folder.join(name));
        let is_own = card.exists() && !is_edited(&card);
        if let Some(other) =
            [&card, &path, &config].into_iter().find(|file| !is_own && file.exists())
        {
            return Err(Error::Input(format!(
                "{} would be overwritten, and has been edited or is not from an earlier pull; choose \
                 another --out, and copy from there what you want",
                other.display()
            )));
        }
        std::fs::create_dir_all(&folder)
            .map_err(|cause| Error::input(StoreError::Io { path: folder, cause }))?;
        let license = self.license.as_deref().unwrap_or("unknown").to_ascii_lowercase();
        let text = format!("---\n{HUB_METADATA}\nlicense: {license}\n---\n\n{text}");
        replace_file(&card, sealed(&text).as_bytes())?;
        // Keys that its owner has added stay.
        let before =
            std::fs::read(&config).ok().and_then(|file| serde_json::from_slice(&file).ok());
        let mut header: Map<String, Value> = before.unwrap_or_default();
        header.extend(keys.as_object().cloned().unwrap_or_default());
        replace_file(
            &config,
            &serde_json::to_vec_pretty(&header).expect("a header is plain data"),
        )?;
        self.write(&path, tensors)?;
        Ok(Pulled { step: self.info.step, sha256: sha256(tensors), path, card })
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
