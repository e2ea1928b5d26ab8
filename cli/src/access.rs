//! Tokens, certificates and the addresses that need them.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Context;
use outply_proto::{Remote, Token};

use crate::failure::{Blame, bad_input, bad_usage};

pub const TOKEN_VARIABLE: &str = "OUTPLY_TOKEN";

#[derive(clap::Args, Clone, Default)]
pub struct TokenArgs {
    /// A file that holds the shared token [default: the variable OUTPLY_TOKEN]
    #[arg(long, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
}

impl TokenArgs {
    pub fn read(&self) -> anyhow::Result<Option<Token>> {
        let (text, source) = match (&self.token_file, std::env::var_os(TOKEN_VARIABLE)) {
            (Some(path), _) => {
                (String::from_utf8_lossy(&read(path)?).into_owned(), path.display().to_string())
            }
            (None, Some(text)) if !text.is_empty() => {
                (text.to_string_lossy().into_owned(), TOKEN_VARIABLE.into())
            }
            _ => return Ok(None),
        };
        Token::new(&text).map(Some).context(source).map_err(bad_input)
    }
}

/// What it takes to reach a learner.
#[derive(clap::Args, Clone, Default)]
pub struct ClientArgs {
    #[command(flatten)]
    pub token: TokenArgs,
    /// A PEM certificate to trust for an https:// learner [default: the system's]
    #[arg(long, value_name = "FILE", env = "OUTPLY_TLS_CA")]
    pub tls_ca: Option<PathBuf>,
}

impl ClientArgs {
    /// For commands that have no flags of this kind.
    pub fn from_environment() -> Self {
        Self {
            token: TokenArgs::default(),
            tls_ca: std::env::var_os("OUTPLY_TLS_CA").map(Into::into),
        }
    }

    pub fn remote(&self, url: &str, stop: Arc<AtomicBool>) -> anyhow::Result<Remote> {
        let ca = self.tls_ca.as_deref().map(read).transpose()?;
        Remote::new(url, self.token.read()?, ca.as_deref(), stop).map_err(Blame::blame)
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
