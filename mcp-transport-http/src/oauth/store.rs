//! Where tokens are kept.

use super::credentials::Credentials;
use mcp_protocol::{Lock, transport::async_trait};
use std::{collections::HashMap, io, sync::Arc};

/// The right to change one key's credentials, until it is dropped.
pub type StoreLock = Box<dyn Send + Sync>;

/// Keeps each server's [`Credentials`], as a keychain or a database might.
///
/// A key stands for one server under one name. It is short, holds no secret, and is fit for a file name.
/// An implementation needs [`#[async_trait]`](async_trait), which `mcp_protocol::transport` has.
#[async_trait]
pub trait TokenStore: Send + Sync + 'static {
    /// What is kept under `key`. What cannot be read is an error, so that it is not replaced.
    ///
    /// While a token is in use this is asked about once a second, so that a logout elsewhere takes effect.
    async fn load(&self, key: &str) -> io::Result<Option<Credentials>>;

    /// Replaces what is kept under `key`, or removes it. The caller holds the key's lock.
    async fn save(&self, key: &str, credentials: Option<&Credentials>) -> io::Result<()>;

    /// Waits until nobody else who shares the store holds `key`.
    ///
    /// It is held while a token is refreshed, since a refresh token may work only once, but never during a sign-in.
    async fn lock(&self, key: &str) -> io::Result<StoreLock>;
}

/// A store that ends with the process.
#[derive(Debug, Default)]
pub struct MemoryTokens {
    credentials: Lock<HashMap<String, Credentials>>,
    locks: Lock<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

#[async_trait]
impl TokenStore for MemoryTokens {
    async fn load(&self, key: &str) -> io::Result<Option<Credentials>> {
        Ok(self.credentials.lock().get(key).cloned())
    }

    async fn save(&self, key: &str, credentials: Option<&Credentials>) -> io::Result<()> {
        match credentials {
            Some(credentials) => self.credentials.lock().insert(key.into(), credentials.clone()),
            None => self.credentials.lock().remove(key),
        };
        Ok(())
    }

    async fn lock(&self, key: &str) -> io::Result<StoreLock> {
        let lock = self.locks.lock().entry(key.into()).or_default().clone();
        Ok(Box::new(lock.lock_owned().await))
    }
}
