//! Work that many requests need at once, and that is done once for all of them.

use super::error::{Result, unavailable};
use futures::future::{BoxFuture, FutureExt, WeakShared};
use mcp_protocol::Lock;
use std::{sync::LazyLock, time::Duration};
use tokio::sync::watch;

pub(super) struct Flight<T>(Lock<Option<WeakShared<BoxFuture<'static, T>>>>);

impl<T: Clone> Flight<T> {
    pub(super) fn new() -> Self {
        Self(Lock::new(None))
    }

    /// Shares the outcome of the work that is under way, or else does `work`. That is dropped with its last waiter.
    pub(super) async fn join(&self, work: impl Future<Output = T> + Send + 'static) -> T {
        let flight = {
            let current = &mut *self.0.lock();
            let under_way = current.as_ref().and_then(WeakShared::upgrade).filter(|flight| flight.peek().is_none());
            let flight = under_way.unwrap_or_else(|| work.boxed().shared());
            *current = flight.downgrade();
            flight
        };
        flight.await
    }

    pub(super) fn is_under_way(&self) -> bool {
        self.0.lock().as_ref().and_then(WeakShared::upgrade).is_some()
    }
}

/// Runs `work` to its end even if the caller gives up, so that a token that was issued is also saved.
pub(super) async fn to_completion<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let unfinished = UNFINISHED.subscribe();
    tokio::spawn(work.inspect(|_| drop(unfinished))).await.map_err(unavailable)?
}

/// Has a receiver for each piece of work that is running to its end.
static UNFINISHED: LazyLock<watch::Sender<()>> = LazyLock::new(|| watch::Sender::new(()));

/// Waits, for ten seconds at most, until tokens that are being issued have been saved. A provider that rotates refresh
/// tokens has withdrawn the old one by then, so a process that exits sooner loses the sign-in.
pub async fn tokens_saved() {
    let _ = tokio::time::timeout(Duration::from_secs(10), UNFINISHED.closed()).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_whose_caller_gave_up_is_waited_for() {
        let (saved, mut was_saved) = tokio::sync::oneshot::channel();
        let work = async move {
            tokio::time::sleep(Duration::from_millis(20)).await;
            Ok(saved.send(()))
        };
        assert!(to_completion(work).now_or_never().is_none());
        tokens_saved().await;
        assert_eq!(was_saved.try_recv(), Ok(()));
    }
}
