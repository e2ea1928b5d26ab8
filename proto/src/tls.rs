//! Which certificates a client trusts, and what it says of one that it does not.

use std::error::Error;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::authority::SERVER_NAME;
use crate::identity::provider;
use crate::{Authority, Token};

/// `None` if no certificate is usable.
fn issued_by(issuers: Vec<CertificateDer<'static>>) -> Option<Arc<WebPkiServerVerifier>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(issuers);
    WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build().ok()
}

/// The certificates of a PEM file.
pub fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, &'static str> {
    let all = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
    all.filter(|all| issued_by(all.clone()).is_some()).ok_or("it holds no PEM certificate")
}

/// Trusts a learner that has the token, one of the given certificates, or one that they issued.
///
/// A certificate that is itself given is pinned: its names, dates and marks do not matter. So it serves a
/// learner that moves between nodes, and may come from plain `openssl req -x509`, which marks it as an
/// issuer. The learner must still prove that it has the key.
#[derive(Debug)]
pub struct Trust {
    pinned: Vec<CertificateDer<'static>>,
    by_token: Option<Arc<WebPkiServerVerifier>>,
    by_issuers: Option<Arc<WebPkiServerVerifier>>,
    provider: Arc<CryptoProvider>,
}

impl Trust {
    /// With no certificate given, the system's issuers are trusted.
    pub fn new(token: Option<&Token>, given: Option<Vec<CertificateDer<'static>>>) -> Self {
        let issuers =
            given.clone().unwrap_or_else(|| rustls_native_certs::load_native_certs().certs);
        Self {
            pinned: given.unwrap_or_default(),
            by_token: token.and_then(|token| issued_by(vec![Authority::of(token).der()])),
            by_issuers: issued_by(issuers),
            provider: provider(),
        }
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        offered: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let own_name = ServerName::try_from(SERVER_NAME).expect("it is a constant");
        let has_token = (self.by_token.as_ref())
            .is_some_and(|it| it.verify_server_cert(offered, &[], &own_name, &[], now).is_ok());
        if has_token || self.pinned.iter().any(|pinned| pinned == offered) {
            return Ok(ServerCertVerified::assertion());
        }
        let issuers = self.by_issuers.as_ref().ok_or(CertificateError::UnknownIssuer)?;
        issuers.verify_server_cert(offered, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        rustls::crypto::verify_tls12_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        rustls::crypto::verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

fn tls_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    let mut sources = std::iter::successors(Some(error), |&error| error.source());
    sources.find_map(|it| it.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref())
}

/// Whether a connection failed because the server's certificate is not trusted.
pub fn is_untrusted(error: &(dyn Error + 'static)) -> bool {
    matches!(tls_error(error), Some(rustls::Error::InvalidCertificate(_)))
}

/// The cause and the remedy, if a connection failed in a handshake that would fail again.
pub fn handshake_fault(error: &(dyn Error + 'static)) -> Option<String> {
    match tls_error(error)? {
        fault @ rustls::Error::InvalidCertificate(_) => Some(format!(
            "its certificate is not trusted ({fault}), so the token is missing or wrong; if the \
             learner has a --tls-cert, give that file as --tls-ca"
        )),
        rustls::Error::InvalidMessage(_) => Some(
            "it does not speak TLS, so it listens on loopback or is of an earlier release; use \
             http://127.0.0.1:PORT, or upgrade it"
                .into(),
        ),
        _ => None,
    }
}
