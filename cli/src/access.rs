//! Tokens, certificates and the addresses that need them.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};

use anyhow::Context;
use outply_proto::{Authority, Credentials, Identity, TOKEN_VARIABLE, Token};
use outply_run::checkpoints::Loader;
use tls_listener::rustls::TlsAcceptor;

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
    /// A PEM certificate to trust, for a learner that has --tls-cert [default: the system's]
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

/// A site's own certificate for an HTTP server.
#[derive(clap::Args, Clone, Default)]
pub struct HttpCertificate {
    /// A PEM certificate chain for HTTPS [default: off loopback, one that is made from the token]
    #[arg(long, value_name = "FILE", requires = "http_key")]
    pub http_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "http_cert")]
    pub http_key: Option<PathBuf>,
}

impl HttpCertificate {
    pub fn read(&self) -> anyhow::Result<Option<Identity>> {
        read_identity(self.http_cert.as_deref(), self.http_key.as_deref())
    }
}

/// A certificate chain and its key, if the user has named them.
pub fn read_identity(chain: Option<&Path>, key: Option<&Path>) -> anyhow::Result<Option<Identity>> {
    let Some((chain, key)) = chain.zip(key) else { return Ok(None) };
    let read = |path: &Path| {
        let file = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        file.map_err(bad_input)
    };
    let identity = Identity { chain: read(chain)?, key: read(key)? };
    identity.server_config().map_err(|cause| {
        let (chain, key) = (chain.display(), key.display());
        bad_usage(format!("{chain} and {key} are not a PEM certificate and its key: {cause}"))
    })?;
    Ok(Some(identity))
}

/// A socket to serve on.
pub struct Bound {
    pub socket: TcpListener,
    /// What it is encrypted with, if it is.
    pub tls: Option<Identity>,
    /// How others reach it.
    pub url: String,
}

impl Bound {
    /// Listens on the address that `flag` gave. One that other machines can reach needs a token, and is
    /// encrypted: with the site's `own` certificate, or else with one from the token's authority.
    pub fn new(
        flag: &str,
        address: &str,
        token: Option<&Token>,
        own: Option<Identity>,
    ) -> anyhow::Result<Self> {
        let places: Vec<SocketAddr> = address
            .to_socket_addrs()
            .map_err(|error| {
                bad_usage(format!(
                    "{flag} {address}: {error}; write HOST:PORT, such as 127.0.0.1:7400"
                ))
            })?
            .collect();
        let is_open = places.iter().any(|place| !place.ip().to_canonical().is_loopback());
        if is_open && token.is_none() {
            return Err(bad_usage(format!(
                "{flag} {address} is open to other machines, so it needs a token; set {TOKEN_VARIABLE} or \
                 give --token-file (`openssl rand -hex 32` makes one)"
            )));
        }
        let socket = TcpListener::bind(&places[..]).map_err(|error| {
            anyhow::anyhow!("cannot listen on {address}: {error}; choose another {flag}, where port 0 picks a free one")
        })?;
        let place = socket.local_addr()?;
        let (host, reached_at) = if place.ip().is_unspecified() {
            let host = crate::machine::host_name();
            (host.clone(), format!("{host}:{}", place.port()))
        } else {
            (place.ip().to_string(), place.to_string())
        };
        let issued = || token.filter(|_| is_open).map(|token| Authority::of(token).issue(&host));
        let tls = own.or_else(issued);
        let url = format!("{}://{reached_at}", if tls.is_some() { "https" } else { "http" });
        Ok(Self { socket, tls, url })
    }

    /// What an HTTP server accepts its connections with.
    pub fn acceptor(&self) -> Option<TlsAcceptor> {
        let identity = self.tls.as_ref()?;
        Some(identity.server_config().expect("it was issued or checked here").into())
    }
}
