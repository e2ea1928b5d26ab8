//! Whole files to and from a folder of an S3 bucket. It knows nothing of runs.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStoreExt, RetryConfig};
use tokio::io::AsyncWriteExt;
use tokio::runtime::Runtime;
use tokio_stream::StreamExt;

use crate::Error;

/// The bytes of one part of a large upload.
const PART: usize = 10 << 20;

/// A folder of a bucket. Every call blocks.
pub struct Bucket {
    pub url: String,
    client: Arc<AmazonS3>,
    folder: Path,
    runtime: Runtime,
}

impl Bucket {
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
        let client = builder
            .with_config(
                AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp),
                is_plain.to_string(),
            )
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "10min")
            .with_retry(RetryConfig {
                max_retries: 4,
                // This counts from a request's first try, so it must outlast one that times out. A signature
                // is good for 15 minutes.
                retry_timeout: Duration::from_mins(12),
                ..RetryConfig::default()
            })
            .build()
            .map_err(|error| bad(&error))?;
        let folder = Path::parse(folder).map_err(|error| bad(&error))?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| bad(&error))?;
        Ok(Self { url: url.into(), client: client.into(), folder, runtime })
    }

    fn path(&self, name: &str) -> Path {
        self.folder.parts().chain(Path::from(name).parts()).collect()
    }

    /// `progress` is told how many bytes have come.
    pub fn get(&self, name: &str, progress: impl Fn(u64)) -> object_store::Result<Vec<u8>> {
        self.runtime.block_on(async {
            let object = self.client.get(&self.path(name)).await?;
            let (mut parts, mut file) = (object.into_stream(), Vec::new());
            while let Some(part) = parts.try_next().await? {
                file.extend_from_slice(&part);
                progress(file.len() as u64);
            }
            Ok(file)
        })
    }

    pub fn put(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        // Parts share the link, and each must be through within its own time limit. The writer waits for room
        // only between writes, so each write is one part.
        let mut writer = BufWriter::with_capacity(self.client.clone(), self.path(name), PART)
            .with_max_concurrency(2);
        let write = async {
            for part in bytes.chunks(PART) {
                if let Err(error) = writer.write_all(part).await {
                    // The parts so far would be kept, and billed.
                    drop(writer.abort().await);
                    return Err(error);
                }
            }
            writer.shutdown().await
        };
        self.runtime.block_on(write).map_err(|error| self.failed(error))
    }

    pub fn failed(&self, cause: impl Display) -> Error {
        Error::Failed(format!("{}: {cause}", self.url))
    }
}
