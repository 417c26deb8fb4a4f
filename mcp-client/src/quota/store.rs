//! The trait, and the rule that every store applies.

use mcp_protocol::transport::async_trait;
use std::{io, time::Duration};

/// The longest window.
pub(super) const DAY: Duration = Duration::from_secs(86_400);

/// At most `limit` calls in any stretch of `span`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    /// How many calls.
    pub limit: u32,
    /// In how long. It is at most a day.
    pub span: Duration,
}

/// Whether a call may go now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It may, and has been counted.
    Admitted,
    /// It may not, and has not been counted.
    Wait {
        /// The window that stays full longest.
        window: Window,
        /// How long until that has room.
        wait: Duration,
    },
}

/// Where calls are counted. Implement it to share a quota between machines.
///
/// ```
/// use mcp_client::protocol::transport::async_trait;
/// use mcp_client::quota::{QuotaStore, Verdict, Window};
///
/// struct Unlimited;
///
/// #[async_trait]
/// impl QuotaStore for Unlimited {
///     async fn take(&self, _key: &str, _windows: &[Window]) -> std::io::Result<Verdict> {
///         Ok(Verdict::Admitted)
///     }
/// }
/// ```
#[async_trait]
pub trait QuotaStore: Send + Sync + 'static {
    /// Counts one call under `key` if every window has room, as one atomic step.
    ///
    /// `key` stands for a server's name and address. It holds no secret, and is safe as a file name.
    async fn take(&self, key: &str, windows: &[Window]) -> io::Result<Verdict>;

    /// Forgets a call that was counted `age` ago and never reached its server, unless a later one has been counted.
    async fn refund(&self, _key: &str, _age: Duration) -> io::Result<()> {
        Ok(())
    }
}

/// Judges a call, given how long ago the `n`th most recent one was, counting from 1.
pub(super) fn judge(
    windows: &[Window],
    mut age: impl FnMut(usize) -> io::Result<Option<Duration>>,
) -> io::Result<Verdict> {
    let mut longest = (Duration::ZERO, Verdict::Admitted);
    for &window in windows {
        let oldest_counted = if window.limit == 0 { Some(Duration::ZERO) } else { age(window.limit as usize)? };
        let wait = oldest_counted.map_or(Duration::ZERO, |age| window.span.saturating_sub(age));
        if wait > longest.0 {
            longest = (wait, Verdict::Wait { window, wait });
        }
    }
    Ok(longest.1)
}
