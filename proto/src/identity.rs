//! What a server proves itself with.

use std::error::Error;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

/// A server's certificate chain and its private key, in PEM.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Identity {
    pub chain: Vec<u8>,
    pub key: Vec<u8>,
}

impl Identity {
    /// The settings of a TLS server. The error says what is wrong with the two.
    pub fn server_config(&self) -> Result<Arc<ServerConfig>, Box<dyn Error>> {
        let chain = CertificateDer::pem_slice_iter(&self.chain).collect::<Result<_, _>>()?;
        let builder = ServerConfig::builder_with_provider(provider());
        let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
        Ok(builder.with_single_cert(chain, PrivateKeyDer::from_pem_slice(&self.key)?)?.into())
    }
}

#[allow(deprecated, reason = "gRPC links ring already, and the other provider needs a C build")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
