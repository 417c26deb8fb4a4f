//! How long to wait before opening a stream again.

use mcp_protocol::{transport::TransportError, wait::backoff};
use std::time::Duration;

const FIRST: Duration = Duration::from_millis(250);
const LONGEST: Duration = Duration::from_secs(60);
/// Keeps `retry: 0` from becoming a busy loop.
const SHORTEST: Duration = Duration::from_millis(50);

/// The wait after `failures` tries in a row that brought nothing. It is never less than the server's `retry`.
pub(super) fn delay(retry: Option<Duration>, failures: u32) -> Duration {
    let ours = backoff(failures + 1, FIRST, LONGEST);
    match retry {
        Some(theirs) => theirs.max(if failures == 0 { SHORTEST } else { ours }),
        None => ours,
    }
}

/// Whether a later try might not meet `error`. A 409 means that the server has yet to notice the last stream's end.
pub(super) fn may_pass(error: &TransportError) -> bool {
    error.status().is_none_or(|status| matches!(status, 408 | 409 | 429 | 500 | 502..))
}
