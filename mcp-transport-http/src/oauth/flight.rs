//! Work that many requests need at once, and that is done once for all of them.

use super::error::{Result, unavailable};
use futures::future::{BoxFuture, FutureExt, WeakShared};
use mcp_protocol::Lock;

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
    tokio::spawn(work).await.map_err(unavailable)?
}
