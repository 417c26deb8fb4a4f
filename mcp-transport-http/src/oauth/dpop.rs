//! Proofs that the sender of a token holds the key that it is bound to (RFC 9449).

use super::credentials::now_ms;
use super::error::{Result, denied};
use super::jwt::{Signer, base64url, crypto_failed, sha256};
use crate::endpoint::redacted;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as P256, EcdsaKeyPair, KeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::{Value, json};
use url::Url;

pub(super) struct ProofKey {
    signer: Signer,
    jwk: Value,
}

impl ProofKey {
    /// A new key, in the form that is stored.
    pub(super) fn generate() -> Result<String> {
        EcdsaKeyPair::generate(&P256).and_then(|key| key.to_pkcs8v1()).map(base64url).map_err(crypto_failed)
    }

    pub(super) fn load(stored: &str) -> Option<Self> {
        let key = EcdsaKeyPair::from_pkcs8(&P256, &BASE64_URL_SAFE_NO_PAD.decode(stored).ok()?).ok()?;
        // An uncompressed point is a marker byte and then its two coordinates.
        let (x, y) = key.public_key().as_ref().get(1..)?.split_at_checked(32)?;
        let jwk = json!({"kty": "EC", "crv": "P-256", "x": base64url(x), "y": base64url(y)});
        Some(Self { signer: Signer::es256(key), jwk })
    }

    /// Adds a proof for one request to its `headers`.
    pub(super) fn prove(
        &self,
        (method, url): (&Method, &Url),
        access_token: Option<&str>,
        nonce: Option<&str>,
        headers: &mut HeaderMap,
    ) -> Result<()> {
        let mut claims = json!({"htm": method.as_str(), "htu": redacted(url), "iat": now_ms() / 1000});
        if let Some(token) = access_token {
            claims["ath"] = base64url(sha256(token)).into();
        }
        if let Some(nonce) = nonce {
            claims["nonce"] = nonce.into();
        }
        let proof = self.signer.sign(json!({"typ": "dpop+jwt", "jwk": self.jwk}), claims)?;
        headers.insert("dpop", HeaderValue::try_from(proof).map_err(denied)?);
        Ok(())
    }
}
