//! Tokens, and what is derived from them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use chacha20poly1305::aead::{Aead, Generate, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::Deserialize;
use sha2::{Digest as _, Sha256};
use std::fmt;
use subtle::ConstantTimeEq;

/// A bearer token. `Debug` hides it.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
pub struct Secret(String);

impl Secret {
    /// A token of 192 random bits.
    pub fn generate() -> Self {
        Self(format!("weft_{}", unguessable()))
    }

    /// The token itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(token: T) -> Self {
        Self(token.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// 192 random bits, fit for a URL or a header.
pub(crate) fn unguessable() -> String {
    BASE64.encode(XNonce::generate())
}

/// A token's hash. All have one length, so comparing them takes the same time whatever was presented.
pub(crate) struct Digest([u8; 32]);

impl Digest {
    pub(crate) fn of(token: &[u8]) -> Self {
        Self(Sha256::digest(token).into())
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

/// Encrypts a server's `requestState` for one token, so that no other can read or present it.
///
/// The key depends on the token alone, so every replica opens what any has sealed.
pub(crate) struct Seal(XChaCha20Poly1305);

impl Seal {
    pub(crate) fn new(token: &Secret) -> Self {
        Self(XChaCha20Poly1305::new(
            &Sha256::new_with_prefix("weft requestState 1\0").chain_update(&token.0).finalize(),
        ))
    }

    /// `subject` names the request. The state opens for no other.
    pub(crate) fn close(&self, state: &str, subject: &str) -> Option<String> {
        let nonce = XNonce::generate();
        let sealed = self.0.encrypt(&nonce, Payload { msg: state.as_bytes(), aad: subject.as_bytes() }).ok()?;
        Some(BASE64.encode([&nonce[..], &sealed].concat()))
    }

    pub(crate) fn open(&self, sealed: &str, subject: &str) -> Option<String> {
        let sealed = BASE64.decode(sealed).ok()?;
        let (nonce, msg) = sealed.split_first_chunk()?;
        String::from_utf8(self.0.decrypt(&XNonce::from(*nonce), Payload { msg, aad: subject.as_bytes() }).ok()?).ok()
    }
}
