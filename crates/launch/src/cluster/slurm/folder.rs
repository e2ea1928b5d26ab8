//! `RUN/cluster/`: what a run's jobs read, and where they were submitted.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use outply_proto::Token;
use outply_run::Error;
use outply_run::store::{FORMAT, replace_file};
use serde::{Deserialize, Serialize};

pub const SETTINGS: &str = "config.toml";
pub const TOKEN: &str = "token";
pub const CERTIFICATE: &str = "tls.crt";
pub const KEY: &str = "tls.key";
const CLUSTER_LIST: &str = "slurm.json";

/// The clusters that hold the run's jobs. `None` is the one that Slurm's commands ask by default.
pub type Clusters = BTreeSet<Option<String>>;

#[derive(Serialize, Deserialize)]
struct ClusterList {
    format: u32,
    clusters: Clusters,
}

pub struct Folder(pub PathBuf);

impl Folder {
    pub fn of(run: &Path) -> Self {
        Self(run.join("cluster"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn prepare(&self, settings: &str, token: Option<Token>) -> Result<(), Error> {
        std::fs::create_dir_all(&self.0)?;
        replace_file(&self.path(SETTINGS), settings.as_bytes())?;
        let secret = token.map_or_else(
            || outply_run::store::sha256(&rand::random::<[u8; 32]>()).into(),
            |token| token.expose().to_vec(),
        );
        self.write_secret(TOKEN, &secret)
    }

    /// A certificate that is there already stays, since workers outside Slurm may have pinned it.
    pub fn make_certificate(&self) -> Result<(), Error> {
        if self.path(CERTIFICATE).exists() && self.path(KEY).exists() {
            return Ok(());
        }
        let made = rcgen::generate_simple_self_signed(["outply".into()])
            .map_err(|cause| Error::Failed(format!("cannot make a certificate: {cause}")))?;
        self.write_secret(KEY, made.signing_key.serialize_pem().as_bytes())?;
        Ok(replace_file(&self.path(CERTIFICATE), made.cert.pem().as_bytes())?)
    }

    /// Only the user can read the file.
    fn write_secret(&self, name: &str, secret: &[u8]) -> Result<(), Error> {
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(secret)?;
        file.persist(self.path(name)).map_err(std::io::Error::from)?;
        Ok(())
    }

    pub fn clusters(&self) -> Result<Clusters, Error> {
        let path = self.path(CLUSTER_LIST);
        if !path.exists() {
            return Ok([None].into());
        }
        let list = serde_json::from_slice(&std::fs::read(&path)?).map_err(|cause| {
            Error::Input(format!("{}: {cause}; remove it if the run has no jobs", path.display()))
        });
        list.map(|ClusterList { clusters, .. }| clusters)
    }

    pub fn set_clusters(&self, clusters: Clusters) -> Result<(), Error> {
        let list = serde_json::to_vec(&ClusterList { format: FORMAT, clusters })?;
        Ok(replace_file(&self.path(CLUSTER_LIST), &list)?)
    }
}
