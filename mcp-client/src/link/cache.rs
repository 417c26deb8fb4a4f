//! Results that the server said may be kept.

use foldhash::HashMap;
use mcp_protocol::Lock;
use mcp_protocol::model::CacheScope;
use mcp_protocol::wait::after;
use std::{any::Any, time::Duration};
use tokio::time::Instant;

/// What an entry costs beyond its result.
const OVERHEAD: usize = 256;

/// One session's cache, keyed by method and URI.
pub(crate) struct Cache {
    max_bytes: usize,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    entries: HashMap<(&'static str, String), Entry>,
    bytes: usize,
    invalidations: u64,
}

struct Entry {
    value: Box<dyn Any + Send + Sync>,
    freshness: Freshness,
    credentials: u64,
}

/// The server's hints for one result, and its size.
#[derive(Clone, Copy)]
pub(crate) struct Freshness {
    expires: Instant,
    public: bool,
    bytes: usize,
}

impl Freshness {
    pub(crate) fn new(ttl_ms: Option<u64>, scope: Option<&CacheScope>, bytes: usize) -> Self {
        let expires = after(Instant::now(), Duration::from_millis(ttl_ms.unwrap_or(0)));
        Self { expires, public: scope == Some(&CacheScope::Public), bytes: bytes + OVERHEAD }
    }

    /// A list is as fresh as its stalest page.
    pub(crate) fn and(self, page: Self) -> Self {
        Self {
            expires: self.expires.min(page.expires),
            public: self.public && page.public,
            bytes: self.bytes + page.bytes,
        }
    }
}

/// Who asks for a result, and what was known then.
pub(crate) struct Access {
    key: (&'static str, String),
    credentials: Option<u64>,
    public_only: bool,
    invalidations: u64,
}

impl Cache {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { max_bytes, state: Lock::default() }
    }

    /// Call this before sending the request, so that a change announced meanwhile keeps its result out.
    pub(crate) fn access(
        &self,
        method: &'static str,
        uri: &str,
        credentials: Option<u64>,
        public_only: bool,
    ) -> Access {
        Access {
            key: (method, uri.to_owned()),
            credentials,
            public_only,
            invalidations: self.state.lock().invalidations,
        }
    }

    pub(crate) fn get<T: Clone + 'static>(&self, access: &Access) -> Option<T> {
        let state = self.state.lock();
        let entry = state.entries.get(&access.key)?;
        (access.may_use(entry.freshness) && access.credentials == Some(entry.credentials))
            .then(|| entry.value.downcast_ref().cloned())?
    }

    pub(crate) fn put<T: Clone + Send + Sync + 'static>(&self, access: Access, value: &T, freshness: Freshness) {
        let state = &mut *self.state.lock();
        state.bytes -= state.entries.remove(&access.key).map_or(0, |stale| stale.freshness.bytes);
        let keep = access.may_use(freshness) && access.invalidations == state.invalidations;
        let Some(credentials) = access.credentials.filter(|_| keep && freshness.bytes <= self.max_bytes) else {
            return;
        };
        if state.bytes + freshness.bytes > self.max_bytes {
            state.shrink((self.max_bytes - freshness.bytes) / 2);
        }
        state.bytes += freshness.bytes;
        state.entries.insert(access.key, Entry { value: Box::new(value.clone()), freshness, credentials });
    }

    /// Forgets the results of `methods` whose URI is `affected`.
    pub(super) fn invalidate(&self, methods: &[&str], affected: impl Fn(&str) -> bool) {
        let state = &mut *self.state.lock();
        state.invalidations += 1;
        state.remove(|(method, uri), _| methods.contains(method) && affected(uri));
    }
}

impl Access {
    fn may_use(&self, freshness: Freshness) -> bool {
        Instant::now() < freshness.expires && (freshness.public || !self.public_only)
    }
}

impl State {
    /// Drops the entries that expire soonest, until at most `target` bytes are left.
    fn shrink(&mut self, target: usize) {
        let mut by_expiry: Vec<_> = self.entries.values().map(|entry| entry.freshness).collect();
        by_expiry.sort_unstable_by_key(|freshness| freshness.expires);
        let mut left = self.bytes;
        let last_to_go = by_expiry.into_iter().find(|freshness| {
            left -= freshness.bytes;
            left <= target
        });
        self.remove(|_, entry| last_to_go.is_some_and(|last| entry.freshness.expires <= last.expires));
    }

    fn remove(&mut self, goes: impl Fn(&(&'static str, String), &Entry) -> bool) {
        let removed = self.entries.extract_if(|key, entry| goes(key, entry));
        self.bytes -= removed.map(|(_, entry)| entry.freshness.bytes).sum::<usize>();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn private(ttl_ms: u64) -> Freshness {
        Freshness::new(Some(ttl_ms), None, 1000 - OVERHEAD)
    }

    #[test]
    fn a_result_is_served_only_under_its_own_credentials() {
        let cache = Cache::new(10_000);
        cache.put(cache.access("read", "a", Some(1), false), &7, private(60_000));
        assert_eq!(cache.get(&cache.access("read", "a", Some(1), false)), Some(7));
        for (credentials, public_only) in [(Some(2), false), (None, false), (Some(1), true)] {
            assert_eq!(cache.get::<i32>(&cache.access("read", "a", credentials, public_only)), None);
        }
    }

    #[test]
    fn a_change_announced_during_the_request_keeps_its_result_out() {
        let cache = Cache::new(10_000);
        let access = cache.access("read", "a", Some(0), false);
        cache.invalidate(&["read"], |_| true);
        cache.put(access, &7, private(60_000));
        assert_eq!(cache.get::<i32>(&cache.access("read", "a", Some(0), false)), None);
    }

    #[test]
    fn the_cache_stays_within_its_size() {
        let cache = Cache::new(10_000);
        for n in 0..100 {
            cache.put(cache.access("read", &n.to_string(), Some(0), false), &n, private(60_000 + n));
            assert!(cache.state.lock().entries.len() <= 10);
        }
        assert_eq!(cache.get(&cache.access("read", "99", Some(0), false)), Some(99_u64));
    }
}
