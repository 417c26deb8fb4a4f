//! One server's credentials: the copy in use, kept in step with the store.

use super::credentials::{Credentials, Record, Session, now_ms};
use super::error::{Result, denied};
use super::{dpop::ProofKey, store::StoreLock, store::TokenStore};
use mcp_protocol::{Lock, transport::TransportError};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Acquire, Ordering::Relaxed, Ordering::Release};
use std::{io, sync::Arc};
use tokio::sync::{Mutex, OnceCell};

/// How long a token is used without asking the store, where a logout or another sign-in may have replaced it.
const TRUSTED_MS: u64 = 1_000;

pub(super) struct Vault {
    store: Arc<dyn TokenStore>,
    key: String,
    /// False if the key does not say whose the tokens are, so that they must not outlive the process.
    stores_tokens: bool,
    copies: Mutex<Copies>,
    opened: OnceCell<()>,
    active: Lock<Option<Arc<Active>>>,
    epoch: AtomicU64,
    asked_at_ms: AtomicU64,
}

#[derive(Default)]
struct Copies {
    /// What the store held when it was last seen.
    stored: Record,
    /// Newer than that if saving failed.
    working: Record,
}

/// The session in use, ready to sign requests.
pub(super) struct Active {
    pub(super) session: Session,
    pub(super) proof_key: Option<ProofKey>,
    /// Whether a request has been made with it.
    pub(super) is_tried: AtomicBool,
}

impl Vault {
    pub(super) fn new(store: Arc<dyn TokenStore>, key: String, stores_tokens: bool) -> Self {
        let (copies, opened, active, epoch, asked_at_ms) = Default::default();
        Self { store, key, stores_tokens, copies, opened, active, epoch, asked_at_ms }
    }

    /// Whether the store has been asked, and there has never been a token.
    pub(super) fn is_unused(&self) -> bool {
        self.opened.initialized() && self.epoch() == 0
    }

    pub(super) fn epoch(&self) -> u64 {
        self.epoch.load(Acquire)
    }

    pub(super) fn active(&self) -> Option<Arc<Active>> {
        self.active.lock().clone()
    }

    /// Asks the store, unless that was just done. A broken store matters only once the server wants a token.
    pub(super) async fn catch_up(&self) {
        self.opened.get_or_init(async || drop(self.reload().await)).await;
        if now_ms().abs_diff(self.asked_at_ms.load(Relaxed)) > TRUSTED_MS {
            drop(self.reload().await);
        }
    }

    /// The credentials, with any change that another process has made.
    pub(super) async fn reload(&self) -> Result<Record> {
        self.asked_at_ms.store(now_ms(), Relaxed);
        let mut copies = self.copies.lock().await;
        let stored = self.store.load(&self.key).await.map_err(failed("read"))?.unwrap_or_default().0;
        if stored != copies.stored {
            self.activate(&stored);
            *copies = Copies { working: stored.clone(), stored };
        }
        Ok(copies.working.clone())
    }

    pub(super) async fn lock(&self) -> Result<StoreLock> {
        self.store.lock(&self.key).await.map_err(failed("lock"))
    }

    /// Takes `record` into use, even if it cannot be saved. The caller holds the lock.
    pub(super) async fn save(&self, record: Record) -> Result<()> {
        let mut copies = self.copies.lock().await;
        let kept = Record { session: record.session.clone().filter(|_| self.stores_tokens), ..record.clone() };
        let credentials = (kept != Record::default()).then(|| Credentials(kept.clone()));
        let outcome = self.store.save(&self.key, credentials.as_ref()).await;
        // Only now, since a short-lived program may end as soon as the token has served.
        self.activate(&record);
        copies.working = record;
        outcome.map(|()| copies.stored = kept).map_err(failed("write"))
    }

    /// Changes the credentials under the lock, and returns what they were.
    pub(super) async fn update(&self, change: impl FnOnce(&mut Record)) -> Result<Record> {
        let _lock = self.lock().await?;
        let before = self.reload().await?;
        let mut record = before.clone();
        change(&mut record);
        self.save(record).await.map(|()| before)
    }

    fn activate(&self, record: &Record) {
        let (active, session) = (&mut *self.active.lock(), record.session.as_deref());
        if active.as_ref().map(|active| &active.session) != session {
            *active = session.map(|session| {
                let proof_key = session.terms.dpop_key.as_deref().filter(|_| session.token.is_dpop);
                Arc::new(Active {
                    proof_key: proof_key.and_then(ProofKey::load),
                    session: session.clone(),
                    is_tried: false.into(),
                })
            });
            self.epoch.fetch_add(1, Release);
        }
    }
}

fn failed(verb: &str) -> impl Fn(io::Error) -> TransportError {
    move |why| denied(format!("cannot {verb} the token store: {why}"))
}
