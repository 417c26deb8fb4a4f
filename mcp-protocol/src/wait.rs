//! How long to wait, for clients and transports.

use std::time::Duration;
use tokio::time::Instant;

/// The wait after `failures` failures in a row: it doubles from `first` up to `longest`, less up to a quarter at
/// random, so that clients that failed together do not return together.
pub fn backoff(failures: u32, first: Duration, longest: Duration) -> Duration {
    let doubled = first.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1)));
    doubled.min(longest).mul_f64(1.0 - fastrand::f64() / 4.0)
}

/// `start + wait`, for a wait that a server or a config chose and that may be absurdly long.
pub fn after(start: Instant, wait: Duration) -> Instant {
    const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 86_400);
    start + wait.min(TEN_YEARS)
}
