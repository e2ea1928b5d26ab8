//! The certificate authority that a token stands for.
//!
//! Its key is derived from the token, so all who have the token have the same authority, and nobody has to
//! pass a certificate around. A server issues itself a certificate from it, which proves to a client that the
//! server has the token before the client sends it.

use std::num::NonZeroU32;

use p256::pkcs8::EncodePrivateKey;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use ring::pbkdf2;
use rustls::pki_types::CertificateDer;

use crate::{Identity, Token};

/// Every issued certificate is valid for this name, so that it does not matter where its server runs.
pub const SERVER_NAME: &str = "outply";
/// Whoever connects can test guesses at the token against the certificate. This makes each guess dear.
/// Workers and learners must agree on it, and on the salt.
const ROUNDS: NonZeroU32 = NonZeroU32::new(200_000).unwrap();
const SALT: &[u8] = b"outply certificate authority 1";
const VALID: &str = "the key and the names are well formed";

/// A token's authority. Its certificates never expire, so no machine's clock matters.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    /// It takes some tens of milliseconds.
    pub fn of(token: &Token) -> Self {
        let mut secret = [0; 32];
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, SALT, token.expose(), &mut secret);
        // This keeps the number below the order of the curve.
        secret[0] &= 0x7f;
        let key = p256::SecretKey::from_slice(&secret).expect(VALID).to_pkcs8_der().expect(VALID);
        let mut terms = CertificateParams::default();
        terms.distinguished_name.push(DnType::CommonName, "outply token");
        terms.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        terms.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let key = KeyPair::try_from(key.as_bytes()).expect(VALID);
        Self(CertifiedIssuer::self_signed(terms, key).expect(VALID))
    }

    /// Its own certificate, for other programs to trust.
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub(crate) fn der(&self) -> CertificateDer<'static> {
        self.0.der().clone()
    }

    /// A new key and its certificate, which is also valid for `host` and for loopback.
    pub fn issue(&self, host: &str) -> Identity {
        let names = [SERVER_NAME, "localhost", "127.0.0.1", host];
        let names = names.into_iter().filter(|name| name.is_ascii() && !name.is_empty());
        let mut terms =
            CertificateParams::new(names.map(String::from).collect::<Vec<_>>()).expect(VALID);
        terms.distinguished_name.push(DnType::CommonName, SERVER_NAME);
        terms.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        terms.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate().expect(VALID);
        let certificate = terms.signed_by(&key, &self.0).expect(VALID);
        Identity { chain: certificate.pem().into(), key: key.serialize_pem().into() }
    }
}
