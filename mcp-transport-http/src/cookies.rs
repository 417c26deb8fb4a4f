//! The cookies of one server, by which a load balancer keeps a session on one machine.

use cookie_store::CookieStore;
use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use mcp_protocol::Lock;
use std::sync::OnceLock;
use url::Url;

/// The least that RFC 6265 asks a client to hold.
const MAX_COOKIES: usize = 50;
const MAX_COOKIE_BYTES: usize = 4096;

/// Costs nothing until the server sets a cookie.
#[derive(Default)]
pub(crate) struct Cookies(OnceLock<Box<Lock<CookieStore>>>);

impl Cookies {
    /// Keeps what the response from `url` sets.
    pub(crate) fn store(&self, url: &Url, response: &HeaderMap) {
        for line in response.get_all(SET_COOKIE).iter().filter(|line| line.len() <= MAX_COOKIE_BYTES) {
            let store = &mut *self.0.get_or_init(Box::default).lock();
            let _ = store.parse(&String::from_utf8_lossy(line.as_bytes()), url);
            if store.iter_any().count() > MAX_COOKIES {
                // The expired go first.
                let excess = store.iter_unexpired().count().saturating_sub(MAX_COOKIES);
                let kept = store.iter_unexpired().skip(excess).cloned().map(Ok::<_, ()>);
                *store = CookieStore::from_cookies(kept, false).unwrap_or_default();
            }
        }
    }

    /// Adds the cookies for `url` to a request, after any that were configured.
    pub(crate) fn attach(&self, url: &Url, request: &mut HeaderMap) {
        let Some(store) = self.0.get() else { return };
        let mut line = request.get(COOKIE).map_or_else(Vec::new, |configured| configured.as_bytes().to_vec());
        for (name, value) in store.lock().get_request_values(url) {
            let separator = if line.is_empty() { "" } else { "; " };
            line.extend_from_slice(format!("{separator}{name}={value}").as_bytes());
        }
        if let (false, Ok(line)) = (line.is_empty(), HeaderValue::from_bytes(&line)) {
            request.insert(COOKIE, line);
        }
    }
}
