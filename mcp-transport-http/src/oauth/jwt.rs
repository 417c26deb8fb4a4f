//! Signs JWTs, with the cryptography that TLS brings anyway.

use super::error::{Result, denied};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{self as sig, EcdsaKeyPair, Ed25519KeyPair, RsaEncoding, RsaKeyPair};
use aws_lc_rs::{digest, error::Unspecified};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use mcp_protocol::transport::TransportError;
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use serde_json::Value;

/// A private key, and the JWS algorithm that it signs with.
pub(super) struct Signer {
    algorithm: &'static str,
    key: Key,
}

enum Key {
    Ecdsa(EcdsaKeyPair),
    Ed25519(Ed25519KeyPair),
    Rsa(RsaKeyPair, &'static dyn RsaEncoding),
}

impl Signer {
    pub(super) fn es256(key: EcdsaKeyPair) -> Self {
        Self { algorithm: "ES256", key: Key::Ecdsa(key) }
    }

    /// An RSA key signs with RS256, unless `accepted` has only PS256.
    pub(super) fn from_pem(pem: &str, accepted: &[String]) -> Result<Self> {
        let unusable = || denied("oauth.private_key is no unencrypted PEM key of RSA, P-256, P-384, P-521 or Ed25519");
        // A key in an environment variable often has its line breaks spelled out.
        let der = PrivateKeyDer::from_pem_slice(pem.replace("\\n", "\n").as_bytes()).map_err(|_| unusable())?;
        let der = der.secret_der();
        let curves = [
            ("ES256", &sig::ECDSA_P256_SHA256_FIXED_SIGNING),
            ("ES384", &sig::ECDSA_P384_SHA384_FIXED_SIGNING),
            ("ES512", &sig::ECDSA_P521_SHA512_FIXED_SIGNING),
        ];
        for (algorithm, curve) in curves {
            if let Ok(key) = EcdsaKeyPair::from_private_key_der(curve, der) {
                return Ok(Self { algorithm, key: Key::Ecdsa(key) });
            }
        }
        if let Ok(key) = Ed25519KeyPair::from_pkcs8(der) {
            return Ok(Self { algorithm: "EdDSA", key: Key::Ed25519(key) });
        }
        let key = RsaKeyPair::from_pkcs8(der).or_else(|_| RsaKeyPair::from_der(der)).map_err(|_| unusable())?;
        let accepts = |algorithm: &str| accepted.iter().any(|accepted| accepted == algorithm);
        Ok(match accepts("PS256") && !accepts("RS256") {
            true => Self { algorithm: "PS256", key: Key::Rsa(key, &sig::RSA_PSS_SHA256) },
            false => Self { algorithm: "RS256", key: Key::Rsa(key, &sig::RSA_PKCS1_SHA256) },
        })
    }

    /// Adds `alg` to `header`, and a fresh `jti` to `claims`.
    pub(super) fn sign(&self, mut header: Value, mut claims: Value) -> Result<String> {
        (header["alg"], claims["jti"]) = (self.algorithm.into(), random()?.into());
        let signed = format!("{}.{}", base64url(header.to_string()), base64url(claims.to_string()));
        let (message, random) = (signed.as_bytes(), SystemRandom::new());
        let signature = match &self.key {
            Key::Ecdsa(key) => base64url(key.sign(&random, message).map_err(crypto_failed)?),
            Key::Ed25519(key) => base64url(key.try_sign(message).map_err(crypto_failed)?),
            Key::Rsa(key, padding) => {
                let mut signature = vec![0; key.public_modulus_len()];
                key.sign(*padding, &random, message, &mut signature).map_err(crypto_failed)?;
                base64url(signature)
            }
        };
        Ok(format!("{signed}.{signature}"))
    }
}

pub(super) fn base64url(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

pub(super) fn sha256(text: &str) -> digest::Digest {
    digest::digest(&digest::SHA256, text.as_bytes())
}

/// 256 bits that nobody can guess.
pub(super) fn random() -> Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(crypto_failed)?;
    Ok(base64url(bytes))
}

pub(super) fn crypto_failed(_: Unspecified) -> TransportError {
    denied("the cryptography library failed")
}
