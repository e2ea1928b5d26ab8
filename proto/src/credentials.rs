//! Reading the token and the certificate that a user names.

use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use crate::tls::certificates;
use crate::{LinkError, Remote, Token};

/// The environment variable that holds the token, unless a file does.
pub const TOKEN_VARIABLE: &str = "OUTPLY_TOKEN";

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
    pub fn token(&self) -> Result<Option<Token>, LinkError> {
        let (text, source) = match (&self.token_file, std::env::var_os(TOKEN_VARIABLE)) {
            (Some(path), _) => {
                (String::from_utf8_lossy(&read(path)?).into_owned(), path.display().to_string())
            }
            // It is what `OUTPLY_TOKEN=$(cat FILE)` leaves when that fails.
            (None, Some(text)) if text.is_empty() => {
                return Err(LinkError::Credentials(format!(
                    "{TOKEN_VARIABLE} is set but empty; give it the token, or unset it to use none"
                )));
            }
            (None, Some(text)) => (text.to_string_lossy().into_owned(), TOKEN_VARIABLE.into()),
            (None, None) => return Ok(None),
        };
        let unusable = |cause| LinkError::Credentials(format!("{source}: {cause}"));
        Token::new(&text).map(Some).map_err(unusable)
    }

    /// A client of the learner at `url`.
    pub fn remote(&self, url: &str, stop: CancellationToken) -> Result<Remote, LinkError> {
        let ca = self.tls_ca.as_deref().map(read).transpose()?;
        if let Some((path, Err(cause))) = self.tls_ca.as_ref().zip(ca.as_deref().map(certificates))
        {
            return Err(LinkError::Credentials(format!(
                "{}: {cause}; give --tls-ca the learner's certificate, or its issuer's",
                path.display()
            )));
        }
        Remote::new(url, self.token()?, ca.as_deref(), stop)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, LinkError> {
    std::fs::read(path)
        .map_err(|cause| LinkError::Credentials(format!("cannot read {}: {cause}", path.display())))
}
