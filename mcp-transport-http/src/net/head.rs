//! What a response's headers say about its body and its connection.

use http::header::{CONNECTION, CONTENT_ENCODING, CONTENT_TYPE, SET_COOKIE};
use http::{HeaderValue, Version, response::Parts};
use std::time::Duration;

/// Under the 60 s after which common load balancers hang up.
const KEEP_IDLE: Duration = Duration::from_secs(50);

/// Found in one pass, which costs less than a look-up for each.
pub(crate) struct Head<'a> {
    pub(crate) content_type: Option<&'a HeaderValue>,
    pub(crate) encoding: Option<&'a HeaderValue>,
    pub(crate) sets_cookies: bool,
    /// How long the server lets the connection idle after this response.
    pub(crate) keep: Duration,
}

impl<'a> Head<'a> {
    pub(crate) fn of(parts: &'a Parts) -> Self {
        let keep = if parts.version == Version::HTTP_11 { KEEP_IDLE } else { Duration::ZERO };
        let mut head = Self { content_type: None, encoding: None, sets_cookies: false, keep };
        for (name, value) in &parts.headers {
            match *name {
                CONTENT_TYPE => _ = head.content_type.get_or_insert(value),
                CONTENT_ENCODING => _ = head.encoding.get_or_insert(value),
                SET_COOKIE => head.sets_cookies = true,
                CONNECTION if options(value).any(|it| it.eq_ignore_ascii_case("close")) => head.keep = Duration::ZERO,
                _ if name.as_str() == "keep-alive" => head.keep = head.keep.min(advertised(value).unwrap_or(KEEP_IDLE)),
                _ => {}
            }
        }
        head
    }
}

/// A request that crosses the server's goodbye may or may not have run, so leave a little before the server does.
fn advertised(keep_alive: &HeaderValue) -> Option<Duration> {
    let timeout = Duration::from_secs(options(keep_alive).find_map(|it| it.strip_prefix("timeout=")?.parse().ok())?);
    Some(timeout.saturating_sub(Duration::from_secs(1)).max(timeout / 2))
}

fn options(value: &HeaderValue) -> impl Iterator<Item = &str> {
    value.to_str().unwrap_or_default().split(',').map(str::trim)
}
