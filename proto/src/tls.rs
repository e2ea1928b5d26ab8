//! Which certificates a client trusts, and what it says of one that it does not.

use std::error::Error;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, RootCertStore, SignatureScheme};

/// Trusts a learner that has one of the given certificates, or one that they issued.
///
/// A certificate that is itself given is pinned: its names, dates and marks do not matter. So it serves a
/// learner that moves between nodes, and may come from plain `openssl req -x509`, which marks it as an
/// issuer. The learner must still prove that it has the key.
#[derive(Debug)]
pub struct Pinned {
    certificates: Vec<CertificateDer<'static>>,
    issued: Arc<WebPkiServerVerifier>,
}

impl Pinned {
    pub fn new(pem: &[u8]) -> Result<Self, &'static str> {
        const NONE: &str = "it holds no PEM certificate";
        let certificates = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
        let (certificates, mut roots) = (certificates.map_err(|_| NONE)?, RootCertStore::empty());
        roots.add_parsable_certificates(certificates.iter().cloned());
        #[allow(
            deprecated,
            reason = "gRPC links ring already, and the other provider needs a C build"
        )]
        let provider = rustls::crypto::ring::default_provider().into();
        let issued = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
        Ok(Self { certificates, issued: issued.map_err(|_| NONE)? })
    }
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        offered: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.certificates.iter().any(|pinned| pinned == offered) {
            return Ok(ServerCertVerified::assertion());
        }
        self.issued.verify_server_cert(offered, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.issued.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.issued.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.issued.supported_verify_schemes()
    }
}

/// The cause and the remedy, if a connection failed in a handshake that would fail again.
pub fn handshake_fault(error: &(dyn Error + 'static)) -> Option<String> {
    let mut sources = std::iter::successors(Some(error), |&error| error.source());
    let fault =
        sources.find_map(|it| it.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref());
    match fault? {
        fault @ rustls::Error::InvalidCertificate(_) => Some(format!(
            "its certificate is not trusted ({fault}); give --tls-ca the file that the learner has \
             as --tls-cert"
        )),
        rustls::Error::InvalidMessage(_) => {
            Some("it does not speak TLS; use http://, or start it with --tls-cert".into())
        }
        _ => None,
    }
}
