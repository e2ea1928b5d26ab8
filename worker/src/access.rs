//! Tokens, certificates and the addresses that need them.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};

use anyhow::Context;
use outply_checkpoints::Loader;
use outply_proto::{Credentials, TOKEN_VARIABLE, Token};

use crate::failure::{bad_input, bad_usage};
use crate::terminal;

#[derive(clap::Args, Clone, Default)]
pub struct TokenArgs {
    /// A file that holds the shared token [default: the variable OUTPLY_TOKEN]
    #[arg(long, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
}

impl TokenArgs {
    pub fn read(&self) -> anyhow::Result<Option<Token>> {
        Ok(Credentials::new(self.token_file.clone(), None).token()?)
    }

    pub fn loader(&self) -> Loader {
        ClientArgs { token: self.clone(), tls_ca: None }.loader()
    }
}

/// What it takes to reach a learner. By default, both come from the environment.
#[derive(clap::Args, Default)]
pub struct ClientArgs {
    #[command(flatten)]
    pub token: TokenArgs,
    /// A PEM certificate to trust for an https:// learner [default: the system's]
    #[arg(long, value_name = "FILE", env = "OUTPLY_TLS_CA")]
    tls_ca: Option<PathBuf>,
}

impl ClientArgs {
    pub fn credentials(&self) -> Credentials {
        Credentials::new(self.token.token_file.clone(), self.tls_ca.clone())
    }

    pub fn loader(&self) -> Loader {
        Loader::new(self.credentials(), |total| {
            let bar = terminal::bar(total, "[{bar:30}] {bytes} of {total_bytes}");
            Box::new(move |done| bar.set_position(done))
        })
    }
}

/// A small file that the user named.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path)
        .with_context(|| format!("cannot read {}", path.display()))
        .map_err(bad_input)
}

/// Listens on the address that `flag` gave. One that other machines can reach needs a token.
pub fn bind(flag: &str, address: &str, token: Option<&Token>) -> anyhow::Result<TcpListener> {
    let places: Vec<SocketAddr> = address
        .to_socket_addrs()
        .map_err(|error| {
            bad_usage(format!("{flag} {address}: {error}; write HOST:PORT, such as 127.0.0.1:7400"))
        })?
        .collect();
    if token.is_none() && places.iter().any(|place| !place.ip().to_canonical().is_loopback()) {
        return Err(bad_usage(format!(
            "{flag} {address} is open to other machines, so it needs a token; set {TOKEN_VARIABLE} or \
             give --token-file (`openssl rand -hex 32` makes one)"
        )));
    }
    TcpListener::bind(&places[..]).map_err(|error| {
        anyhow::anyhow!("cannot listen on {address}: {error}; choose another {flag}, where port 0 picks a free one")
    })
}

/// The URL by which others reach a listener.
pub fn url(scheme: &str, listener: &TcpListener) -> anyhow::Result<String> {
    Ok(match listener.local_addr()? {
        place if place.ip().is_unspecified() => {
            format!("{scheme}://{}:{}", crate::machine::host_name(), place.port())
        }
        place => format!("{scheme}://{place}"),
    })
}
