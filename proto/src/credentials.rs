//! Reading the token and the certificate that a user names.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::tls::certificates;
use crate::{LinkError, Remote, Token};

/// The environment variable that holds the token, unless a file does.
pub const TOKEN_VARIABLE: &str = "OUTPLY_TOKEN";

/// Why a connection cannot be prepared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CredentialsError {
    /// A token or a certificate is missing or malformed.
    #[error("{0}")]
    Unusable(String),
    /// The learner's address is at fault.
    #[error(transparent)]
    Link(#[from] LinkError),
}

impl CredentialsError {
    /// Whether an argument or a file that the user gave is at fault.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Unusable(_) | Self::Link(LinkError::Address { .. }))
    }
}

/// Where the token and the certificate to trust are. They are read only when they are needed.
#[derive(Clone, Debug)]
pub struct Credentials {
    token_file: Option<PathBuf>,
    tls_ca: Option<PathBuf>,
}

impl Credentials {
    /// `OUTPLY_TOKEN` and `OUTPLY_TLS_CA` stand in for a file that is not given.
    pub fn new(token_file: Option<PathBuf>, tls_ca: Option<PathBuf>) -> Self {
        let tls_ca = tls_ca.or_else(|| std::env::var_os("OUTPLY_TLS_CA").map(Into::into));
        Self { token_file, tls_ca }
    }

    /// The shared token, if there is one.
    pub fn token(&self) -> Result<Option<Token>, CredentialsError> {
        let (text, source) = match (&self.token_file, std::env::var_os(TOKEN_VARIABLE)) {
            (Some(path), _) => {
                (String::from_utf8_lossy(&read(path)?).into_owned(), path.display().to_string())
            }
            // It is what `OUTPLY_TOKEN=$(cat FILE)` leaves when that fails.
            (None, Some(text)) if text.is_empty() => {
                return Err(CredentialsError::Unusable(format!(
                    "{TOKEN_VARIABLE} is set but empty; give it the token, or unset it to use none"
                )));
            }
            (None, Some(text)) => (text.to_string_lossy().into_owned(), TOKEN_VARIABLE.into()),
            (None, None) => return Ok(None),
        };
        let unusable = |cause| CredentialsError::Unusable(format!("{source}: {cause}"));
        Token::new(&text).map(Some).map_err(unusable)
    }

    /// A client of the learner at `url`.
    pub fn remote(&self, url: &str, stop: Arc<AtomicBool>) -> Result<Remote, CredentialsError> {
        let ca = self.tls_ca.as_deref().map(read).transpose()?;
        if let Some((path, Err(cause))) = self.tls_ca.as_ref().zip(ca.as_deref().map(certificates))
        {
            return Err(CredentialsError::Unusable(format!(
                "{}: {cause}; give --tls-ca the learner's certificate, or its issuer's",
                path.display()
            )));
        }
        Ok(Remote::new(url, self.token()?, ca.as_deref(), stop)?)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, CredentialsError> {
    std::fs::read(path).map_err(|cause| {
        CredentialsError::Unusable(format!("cannot read {}: {cause}", path.display()))
    })
}
