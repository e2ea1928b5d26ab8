//! Copies of a run in S3-compatible storage.
//!
//! A mirror has a run directory's layout, so copying it back gives a run that resumes. Its `catalog.json`
//! is written after the files that it lists, so a reader never meets half a checkpoint.

mod background;
mod catalog;

use std::fmt::Display;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStoreExt, RetryConfig};
use tokio::io::AsyncWriteExt;
use tokio::runtime::Runtime;
use tokio_stream::StreamExt;

pub use self::background::BackgroundMirror;
use self::catalog::Catalog;
use crate::Error;
use crate::store::{AnnotatedEntry, FORMAT, Run, StoreError};

const CATALOG: &str = "catalog.json";
const CHECKPOINT_FILES: [&str; 3] = ["model.safetensors", "optimizer.safetensors", "manifest.json"];
const RUN_FILES: [&str; 4] = ["run.json", "config.toml", "evaluations.jsonl", "metrics.jsonl"];

/// A folder of a bucket. Every call blocks.
pub struct Mirror {
    url: String,
    bucket: std::sync::Arc<AmazonS3>,
    folder: Path,
    runtime: Runtime,
}

impl Mirror {
    /// Takes `s3://BUCKET/FOLDER`, and the endpoint, region and credentials from the `AWS_` variables.
    /// It does not connect.
    pub fn new(url: &str) -> Result<Self, Error> {
        let bad = |cause: &dyn Display| {
            Error::Input(format!("{url} is not a usable mirror: {cause}; write s3://BUCKET/FOLDER"))
        };
        let place =
            url.strip_prefix("s3://").ok_or_else(|| bad(&"it does not begin with s3://"))?;
        let (name, folder) = place.split_once('/').unwrap_or((place, ""));
        if name.is_empty()
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        {
            return Err(bad(&"that is no bucket's name"));
        }
        let builder = AmazonS3Builder::from_env().with_bucket_name(name);
        let setting = |key| builder.get_config_value(&key).unwrap_or_default();
        // Left to itself the client would ask the cloud's metadata address, which must be the user's choice.
        let is_ambient =
            std::env::var_os("OUTPLY_S3_AMBIENT_CREDENTIALS").is_some_and(|value| value == "1");
        if setting(AmazonS3ConfigKey::AccessKeyId).is_empty()
            && setting(AmazonS3ConfigKey::SkipSignature) != "true"
            && !is_ambient
        {
            return Err(Error::input(
                "no credentials for object storage; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or \
                 AWS_SKIP_SIGNATURE=true for a public bucket, or OUTPLY_S3_AMBIENT_CREDENTIALS=1 to use \
                 the machine's or the pod's cloud role",
            ));
        }
        let endpoints = [AmazonS3ConfigKey::Endpoint, AmazonS3ConfigKey::S3Endpoint].map(setting);
        let is_plain = endpoints.iter().any(|endpoint| endpoint.starts_with("http://"));
        #[allow(
            deprecated,
            reason = "gRPC links ring already, and the other provider needs a C build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let bucket = builder
            .with_config(
                AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp),
                is_plain.to_string(),
            )
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "10min")
            .with_retry(RetryConfig {
                max_retries: 4,
                retry_timeout: Duration::from_secs(30),
                ..RetryConfig::default()
            })
            .build()
            .map_err(|error| bad(&error))?;
        let folder = Path::parse(folder).map_err(|error| bad(&error))?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| bad(&error))?;
        Ok(Self { url: url.into(), bucket: bucket.into(), folder, runtime })
    }

    /// The mirrored checkpoints, oldest first.
    pub fn entries(&self) -> Result<Vec<AnnotatedEntry>, Error> {
        let missing = || {
            Error::Input(format!(
                "{} holds no run; check the folder, or copy a run there with `outply checkpoints push`",
                self.url
            ))
        };
        Ok(self.catalog()?.ok_or_else(missing)?.checkpoints)
    }

    /// `None` if the folder holds no run.
    fn catalog(&self) -> Result<Option<Catalog>, Error> {
        let file = match self.get(CATALOG, |_, _| ()) {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            Err(error @ object_store::Error::PermissionDenied { .. }) => {
                return Err(self.failed(format!(
                    "{error}; check the keys. They also need s3:ListBucket, without which S3 calls a \
                     missing file forbidden"
                )));
            }
            file => file.map_err(|error| self.failed(error))?,
        };
        let catalog: Catalog = serde_json::from_slice(&file)
            .map_err(|error| self.failed(format!("{CATALOG} is damaged: {error}")))?;
        if catalog.format > FORMAT {
            return Err(self.failed(format!("it has format {}; upgrade outply", catalog.format)));
        }
        Ok(Some(catalog))
    }

    /// A checkpoint's model file, which the caller checks against its entry. `progress` is told how many
    /// bytes have come, and of how many.
    pub fn model(&self, step: u64, progress: impl FnMut(u64, u64)) -> Result<Vec<u8>, Error> {
        self.get(&in_checkpoint(step, CHECKPOINT_FILES[0]), progress)
            .map_err(|error| self.failed(error))
    }

    /// Brings the mirror up to date with a run, and returns the steps that it uploaded.
    ///
    /// Nothing is ever deleted, so the mirror keeps checkpoints that retention has since removed.
    pub fn push(&self, run: &Run) -> Result<Vec<u64>, Error> {
        let held = self.catalog()?.unwrap_or_default();
        if !held.admits(run)? {
            return Err(self.failed(
                "it holds another run, or a copy of this one that has gone on differently; choose another folder",
            ));
        }
        let (entries, evaluations) = (run.list()?.entries, run.evaluations()?.len());
        let newest = entries.last().map(|entry| entry.step);
        let (id, mut catalog) = (run.id().or(held.run), held.checkpoints);
        let mut uploaded = Vec::new();
        catalog.iter_mut().for_each(|held| held.entry.best = false);
        for annotated in run.annotate(entries)? {
            let entry = &annotated.entry;
            if !catalog.iter().any(|held| held.entry.manifest == entry.manifest) {
                let directory = run.checkpoint(entry.step);
                let read = || {
                    Ok::<_, StoreError>([
                        directory.model(&entry.manifest)?,
                        directory.optimizer(&entry.manifest)?,
                    ])
                };
                let [model, optimizer] = match read() {
                    Err(_) if !directory.0.exists() => continue,
                    files => files?,
                };
                let manifest = serde_json::to_vec_pretty(&entry.manifest)
                    .map_err(|error| self.failed(error))?;
                for (name, bytes) in CHECKPOINT_FILES.into_iter().zip([model, optimizer, manifest])
                {
                    self.put(&in_checkpoint(entry.step, name), &bytes)?;
                }
                uploaded.push(entry.step);
            }
            catalog.retain(|held| held.entry.step != entry.step);
            catalog.push(annotated);
        }
        for name in RUN_FILES.into_iter().filter(|name| run.root().join(name).exists()) {
            let path = run.root().join(name);
            self.put(name, &std::fs::read(&path).map_err(|cause| StoreError::Io { path, cause })?)?;
        }
        catalog.sort_by_key(|held| held.entry.step);
        let catalog = serde_json::to_vec(&Catalog {
            format: FORMAT,
            run: id,
            newest,
            evaluations,
            checkpoints: catalog,
        });
        self.put(CATALOG, &catalog.map_err(|error| self.failed(error))?)?;
        Ok(uploaded)
    }

    fn path(&self, name: &str) -> Path {
        self.folder.parts().chain(Path::from(name).parts()).collect()
    }

    fn get(&self, name: &str, mut progress: impl FnMut(u64, u64)) -> object_store::Result<Vec<u8>> {
        self.runtime.block_on(async {
            let object = self.bucket.get(&self.path(name)).await?;
            let (size, mut parts, mut file) = (object.meta.size, object.into_stream(), Vec::new());
            while let Some(part) = parts.try_next().await? {
                file.extend_from_slice(&part);
                progress(file.len() as u64, size);
            }
            Ok(file)
        })
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let mut writer = BufWriter::new(self.bucket.clone(), self.path(name));
        let write = async {
            writer.write_all(bytes).await?;
            writer.shutdown().await
        };
        self.runtime.block_on(write).map_err(|error| self.failed(error))
    }

    fn failed(&self, cause: impl Display) -> Error {
        Error::Failed(format!("{}: {cause}", self.url))
    }
}

fn in_checkpoint(step: u64, name: &str) -> String {
    format!("checkpoints/{step}/{name}")
}
