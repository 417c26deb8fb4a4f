//! Lengths of time, as people type them.

use crate::{Error, ErrorKind, Result};
use std::time::Duration;

/// Anything longer means "never", and could overflow a deadline.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);

/// Reads seconds (`30`, `0.5`), or a time with units (`500ms`, `2m`, `1h 30m`). Zero is refused.
///
/// ```
/// assert_eq!(mcp_client::config::parse_duration("1.5s")?.as_millis(), 1500);
/// # Ok::<(), mcp_client::Error>(())
/// ```
pub fn parse_duration(text: &str) -> Result<Duration> {
    parse(text, 1.0)
        .filter(|time| !time.is_zero())
        .ok_or_else(|| Error::new(ErrorKind::Config, format!("expected {EXPECTED}")))
}

pub(super) const EXPECTED: &str = "a time above zero, such as \"500ms\", \"30s\" or \"2m\"";

/// A bare number counts in `1 / per_second` seconds.
pub(super) fn parse(text: &str, per_second: f64) -> Option<Duration> {
    // In lower case, since to humantime `2M` is two months.
    let text = text.trim().to_ascii_lowercase();
    let time = match text.replace('_', "").parse::<f64>() {
        Ok(number) if number.is_finite() => {
            Duration::try_from_secs_f64((number / per_second).min(LONGEST.as_secs_f64())).ok()
        }
        _ => humantime::parse_duration(&text).ok(),
    };
    time.map(|time| time.min(LONGEST))
}
