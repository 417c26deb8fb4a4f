//! What the sample server keeps for all of its clients.

use std::sync::atomic::{AtomicUsize, Ordering};
use tokio::sync::watch;

/// Which revisions a [`Sample`](super::Sample) speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "suite", derive(clap::ValueEnum))]
pub enum Era {
    /// 2026-07-28 only.
    Modern,
    /// 2024-11-05 to 2025-11-25.
    Legacy,
    /// Whichever the client opens with.
    #[default]
    Both,
}

#[derive(Debug, Default)]
pub(super) struct State {
    pub(super) era: Era,
    /// Whether `multiply` is listed.
    pub(super) toggled: watch::Sender<bool>,
    pub(super) calls_started: AtomicUsize,
    pub(super) calls_running: AtomicUsize,
}

impl State {
    /// Counts a call as running until the guard is dropped.
    pub(super) fn count_call(&self) -> impl Drop {
        struct Running<'a>(&'a AtomicUsize);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::SeqCst);
            }
        }
        self.calls_running.fetch_add(1, Ordering::SeqCst);
        self.calls_started.fetch_add(1, Ordering::SeqCst);
        Running(&self.calls_running)
    }
}
